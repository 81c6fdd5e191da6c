"""Decide which channels and tracks carry different people, and which carry one scene.

People who speak into different channels seldom sound at the same frequency at the same moment, so
most of a channel's energy lies where it is far above the others. In one scene it never is.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from transcriber.audio.samples import Samples
from transcriber.audio.stereo import StereoCues, stereo_cues

Powers = NDArray[np.float32]  # channels by frames by bands
Mask = NDArray[np.bool_]

_FRAME = 512  # samples
_BANDS, _BINS = 30, 4  # bands of four bins, from 125 Hz: the telephone band, which codecs keep
_BLOCK_FRAMES = 125  # 4 s

# Tuned values. The ratios are of power.
_MARGIN = 30  # 15 dB over the other channels; a stereo microphone's sides differ by less
_SLIGHT_MARGIN = 2  # 3 dB, where the user has asked for the channels apart
_ABOVE_FLOOR = 10  # 10 dB over a channel's noise floor, for a frame to be active
_FAINT, _INAUDIBLE = 1e-4, 1e-6  # 40 and 60 dB under a channel's loud frames
_MOST_LEVELLING = 100  # 20 dB; a channel that is quieter still holds only noise or crosstalk
# Shares of the active frames, exclusive to some channel, from which they are kept apart. A track
# needs less, as tracks come from different microphones more often than channels do.
_CHANNEL_SHARE, _TRACK_SHARE = 0.6, 0.2
_LEAST_OWN_FRAMES = 10  # 0.3 s that no other channel has
_CROSSTALK_FRAMES = 15  # on each side of a channel's own frames, which are left alone
_CROSSTALK_RATIO = 4  # 6 dB, by which another channel must be louder
_INVERTED_CORRELATION = -0.5  # below this, a channel is wired the wrong way round


@dataclass(frozen=True)
class Channel:
    """Audio that is recognised by itself."""

    track: int | None  # None if it mixes several
    samples: Samples
    cues: StereoCues | None = None  # if it mixes a stereo pair


def arrange(
    tracks: Sequence[list[Samples]], split: bool | None, centres: Collection[int] = ()
) -> list[Channel]:
    """The channels to recognise.

    With `split` None, they are kept apart if they carry different people. `tracks` is changed.
    `centres` are the tracks that are a surround recording's centre channel, which has the dialogue.
    """
    margin = _SLIGHT_MARGIN if split else _MARGIN
    found: list[Channel] = []
    for track, own in enumerate(tracks):
        apart = False
        if len(own) > 1 and split is not False:
            powers = _band_powers(own)
            powers = powers[_distinct(powers, margin)]
            apart = _are_separate(powers, margin, 0 if split else _CHANNEL_SHARE)
        found += [Channel(track, samples) for samples in own] if apart else [_mixed(track, own)]
    if len(found) == 1:
        return found
    powers = _band_powers([channel.samples for channel in found])
    alone = [i for i, one in enumerate(found) if one.track in centres and _active(powers[i]).any()]
    alone = [] if split is False else [alone[index] for index in _distinct(powers[alone], margin)]
    kept = _distinct(powers, margin, alone)
    channels, share = [found[index].samples for index in kept], 0 if split else _TRACK_SHARE
    if not alone and (split is False or not _are_separate(powers[kept], margin, share)):
        return [replace(found[kept[0]], track=None) if len(kept) == 1 else _mixed(None, channels)]
    _mute_crosstalk(channels, powers[kept], margin, [kept.index(index) for index in alone])
    return [found[index] for index in kept]


def _mixed(track: int | None, channels: list[Samples]) -> Channel:
    cues = stereo_cues(*channels) if len(channels) == 2 else None  # before the mix overwrites one
    return Channel(track, downmix(channels), cues)


def downmix(channels: list[Samples]) -> Samples:
    """Average the channels into the first, inverting any that would cancel the loudest."""
    step = _BLOCK_FRAMES * _FRAME
    for start in range(0, len(channels[0]), step) if len(channels) > 1 else ():
        block = np.array([channel[start : start + step] for channel in channels], np.float32)
        products = np.einsum("it,jt->ij", block, block)
        loudest, norms = products.diagonal().argmax(), np.sqrt(products.diagonal())
        signs = np.where(products[loudest] < _INVERTED_CORRELATION * norms * norms[loudest], -1, 1)
        weights = (signs / len(signs)).astype(np.float32)
        channels[0][start : start + step] = np.einsum("i,it->t", weights, block)
    return channels[0]


def _band_powers(channels: list[Samples]) -> Powers:
    """Each channel is levelled by its loud frames, so that its gain does not matter."""
    count, window = len(channels[0]) // _FRAME, np.hanning(_FRAME).astype(np.float32)
    powers = np.zeros((len(channels), count + 1, _BANDS), np.float32)  # never without a frame
    for channel, rows in zip(channels, powers, strict=True):
        frames = channel[: count * _FRAME].reshape(count, _FRAME)
        for first in range(0, count, _BLOCK_FRAMES):
            block = frames[first : first + _BLOCK_FRAMES]
            spectrum = np.fft.rfft(block * window)[:, _BINS : _BINS * (_BANDS + 1)]
            bins = spectrum.real**2 + spectrum.imag**2
            rows[first : first + len(block)] = bins.reshape(-1, _BANDS, _BINS).sum(axis=2)
    energy = powers.sum(axis=2)
    loud = np.square(energy, dtype=float).sum(axis=1) / (energy.sum(axis=1) + 1e-20)
    powers /= np.maximum(loud, loud.max() / _MOST_LEVELLING)[:, None, None] + 1e-20
    return powers


def _active(power: Powers) -> Mask:
    """The frames in which one channel has sound."""
    energy = power.sum(axis=1)
    return np.asarray(energy > max(_ABOVE_FLOOR * _floor(energy), _INAUDIBLE))


def _floor(energy: NDArray[np.float32]) -> float:
    return float(np.percentile(energy, 2))


def _exclusive_energy(
    powers: Powers, index: int, others: Sequence[int], margin: float
) -> NDArray[np.float32]:
    """A channel's energy in each frame, in the bands where it is far above the others."""
    rest = sum(powers[other] for other in others if other != index)
    return np.asarray((powers[index] * (powers[index] > margin * rest)).sum(axis=1))


def _own_frames(powers: Powers, index: int, others: Sequence[int], margin: float) -> Mask:
    """Where a channel has sound that the others lack. Speech in loud noise may not be active."""
    energy = powers[index].sum(axis=1)
    is_own = 2 * _exclusive_energy(powers, index, others, margin) > energy
    return np.asarray(is_own & (_active(powers[index]) | (energy > _FAINT)))


def _are_separate(powers: Powers, margin: float, least_share: float) -> bool:
    everyone, whole = range(len(powers)), powers.sum(axis=0)
    exclusive = sum(_exclusive_energy(powers, index, everyone, margin) for index in everyone)
    active = whole.sum(axis=1) > _FAINT
    if (above_floor := active & _active(whole)).any():
        active = above_floor
    is_exclusive = active & (2 * exclusive > whole.sum(axis=1))
    return len(powers) > 1 and bool(is_exclusive.sum() >= least_share * active.sum())


def _distinct(powers: Powers, margin: float, always: Collection[int] = ()) -> list[int]:
    """The channels that have something of their own. A mix is dropped before its parts are."""
    kept = list(range(len(powers)))
    for index in sorted(
        {*kept} - {*always}, key=lambda index: (-_active(powers[index]).sum(), -index)
    ):
        if len(kept) > 1 and _own_frames(powers, index, kept, margin).sum() < _LEAST_OWN_FRAMES:
            kept.remove(index)
    return kept


def _mute_crosstalk(
    channels: list[Samples], powers: Powers, margin: float, spared: Collection[int]
) -> None:
    """Lower a channel to its noise floor where it only carries what another has louder."""
    energies, reach = powers.sum(axis=2), np.ones(2 * _CROSSTALK_FRAMES + 1)
    for index, (channel, energy) in enumerate(zip(channels, energies, strict=True)):
        if index in spared:
            continue
        own = _own_frames(powers, index, range(len(channels)), margin)
        near_own = np.convolve(own, reach)[_CROSSTALK_FRAMES:-_CROSSTALK_FRAMES] > 0
        muted = ~near_own & (energies.max(axis=0) > _CROSSTALK_RATIO * energy)
        gains = np.sqrt(np.minimum(1, _floor(energy) / (energy + 1e-20)))
        frames = channel[: (len(energy) - 1) * _FRAME].reshape(-1, _FRAME)
        frames *= np.where(muted, gains, 1).astype(np.float16)[:-1, None]

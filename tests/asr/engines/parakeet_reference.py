"""Rewrites parakeet_reference.json. It needs torch, transformers, librosa and PYTHONPATH=tests."""

import json
import tempfile
from pathlib import Path

import tiny_models
import torch
from transformers import ParakeetFeatureExtractor, ParakeetForTDT

with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
    model = ParakeetForTDT.from_pretrained(tiny_models.parakeet_checkpoint(Path(scratch, "model")))
    samples, tokens = tiny_models.parakeet_inputs()
    extractor = ParakeetFeatureExtractor(feature_size=model.config.encoder_config.num_mel_bins)
    output = model(
        **extractor(samples, sampling_rate=16_000, return_tensors="pt"),
        decoder_input_ids=torch.tensor([[model.config.blank_token_id, *tokens]]),
    )
reference = {"frames": output.pooler_output[0, :, :4], "logits": output.logits[0, 5]}
numbers = {name: values.double().round(decimals=4).tolist() for name, values in reference.items()}
Path(__file__).with_suffix(".json").write_text(json.dumps(numbers) + "\n")

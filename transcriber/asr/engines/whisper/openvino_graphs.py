"""Whisper's encoder and decoder as OpenVINO graphs, built from an int8 CTranslate2 model."""

from typing import Any

import numpy as np
import openvino as ov
import openvino.opset13 as op

Node = Any
HEAD_SIZE = 64  # in every Whisper model
SOFTENING = HEAD_SIZE**-0.5
FRAMES = 1500  # encoder outputs for a 30 s window


def _floats(values: Any) -> Node:
    return op.constant(np.asarray(values, np.float32))


def _ints(*values: int) -> Node:
    return op.constant(np.array(values, np.int64))


def _reshape(x: Node, *shape: int) -> Node:
    return op.reshape(x, _ints(*shape), special_zero=True)


def _transpose(x: Node, *order: int) -> Node:
    return op.transpose(x, _ints(*order))


class _Stack:
    """The layers that the encoder and the decoder have in common."""

    def __init__(self, weights: dict[str, np.ndarray], name: str) -> None:
        self.weights = weights
        self.width = len(weights[f"{name}/layer_norm/gamma"])
        self.heads = self.width // HEAD_SIZE
        count = sum(key.startswith(name) and key.endswith("ffn/layer_norm/beta") for key in weights)
        self.layers = [f"{name}/layer_{index}" for index in range(count)]

    def product(self, x: Node, name: str, rows: slice) -> Node:
        weight = op.convert(op.constant(self.weights[f"{name}/weight"][rows]), "f32")
        scale = _floats(1 / self.weights[f"{name}/weight_scale"][rows, None])
        return op.matmul(x, weight * scale, False, True)

    def linear(self, x: Node, name: str, rows: slice = slice(None)) -> Node:
        return self.product(x, name, rows) + _floats(self.weights[f"{name}/bias"][rows])

    def norm(self, x: Node, name: str) -> Node:
        gamma, beta = (_floats(self.weights[f"{name}/layer_norm/{p}"]) for p in ("gamma", "beta"))
        return op.mvn(x, _ints(-1), True, 1e-5, "inside_sqrt") * gamma + beta

    def project(self, x: Node, name: str) -> list[Node]:
        """Apply a fused layer (queries, keys, values) part by part, split into heads."""
        starts = range(0, len(self.weights[f"{name}/weight"]), self.width)
        parts = (self.linear(x, name, slice(start, start + self.width)) for start in starts)
        return [_transpose(_reshape(p, 0, 0, self.heads, HEAD_SIZE), 0, 2, 1, 3) for p in parts]

    def queries_keys_values(self, x: Node, name: str) -> list[Node]:
        return self.project(self.norm(x, name), f"{name}/linear_0")

    def join_heads(self, x: Node) -> Node:
        return _reshape(_transpose(x, 0, 2, 1, 3), 0, 0, self.width)

    def feed_forward(self, x: Node, layer: str) -> Node:
        hidden = self.linear(self.norm(x, f"{layer}/ffn"), f"{layer}/ffn/linear_0")
        return x + self.linear(op.gelu(hidden, "erf"), f"{layer}/ffn/linear_1")


class Encoder(_Stack):
    """Log-mel features of one window -> the keys and values that each decoder layer listens to.

    Compile it with f32 precision: `reduced` writes int8 and bf16 into the graph where they pay.
    """

    def __init__(self, weights: dict[str, np.ndarray], reduced: bool) -> None:
        super().__init__(weights, "encoder")
        self.reduced = reduced
        self.precision = "bf16" if reduced else "f32"

    def product(self, x: Node, name: str, rows: slice) -> Node:
        if not self.reduced:
            return super().product(x, name, rows)
        # Each frame is scaled by its own peak, so int8 needs no calibration data.
        peak = op.reduce_max(op.absolute(x), _ints(-1), True) + _floats(1e-6)
        low, high = _floats(-128 / 127), _floats(1)
        quantized = op.fake_quantize(x * (high / peak), low, high, low, high, 256)
        return super().product(quantized, name, rows) * peak

    def build(self) -> ov.Model:
        bands = self.weights["encoder/conv1/weight"].shape[1]
        x = features = op.parameter([1, bands, 2 * FRAMES], np.float32)
        for name, stride in (("encoder/conv1", 1), ("encoder/conv2", 2)):
            kernel = (
                self.weights[f"{name}/weight"] / self.weights[f"{name}/weight_scale"][:, None, None]
            )
            x = op.convolution(x, _floats(kernel), [stride], [1], [1], [1])
            x = op.gelu(x + _floats(self.weights[f"{name}/bias"][None, :, None]), "erf")
        x = _transpose(x, 0, 2, 1) + _floats(self.weights["encoder/position_encodings/encodings"])
        for layer in self.layers:
            q, k, v = self.queries_keys_values(x, f"{layer}/self_attention")
            q, k, v = (op.convert(t, self.precision) for t in (q * _floats(SOFTENING), k, v))
            mixed = op.matmul(op.softmax(op.matmul(q, k, False, True), 3), v, False, False)
            mixed = op.convert(self.join_heads(mixed), "f32")
            x = self.feed_forward(x + self.linear(mixed, f"{layer}/self_attention/linear_1"), layer)
        x = self.norm(x, "encoder")
        outputs = [
            op.convert(part, self.precision)
            for layer in _Stack(self.weights, "decoder").layers
            for part in self.project(x, f"{layer}/attention/linear_1")
        ]
        return ov.Model(outputs, [features])


class Decoder(_Stack):
    """Next tokens of a batch -> log probabilities, and where the alignment heads listened."""

    def __init__(self, weights: dict[str, np.ndarray], precision: ov.Type) -> None:
        super().__init__(weights, "decoder")
        self.embedded = op.parameter([-1, -1, self.width], ov.Type.f32)
        self.causal_mask = op.parameter([1, 1, -1, -1], ov.Type.f32)
        self.audio_mask = op.parameter([-1, 1, 1, FRAMES], ov.Type.f32)
        self.kept_rows = op.parameter([-1], ov.Type.i32)  # of the last step's batch
        shape = [-1, self.heads, FRAMES, HEAD_SIZE]
        self.audio = [op.parameter(shape, precision) for _ in range(2 * len(self.layers))]
        self.sinks: list[Node] = []

    def remember(self, new: Node) -> Node:
        """Append to a key or value cache, in the form that OpenVINO fuses into one kernel."""
        info = ov.op.util.VariableInfo()
        info.data_shape = ov.PartialShape([-1, self.heads, -1, HEAD_SIZE])
        info.data_type, info.variable_id = ov.Type.f32, f"cache{len(self.sinks)}"
        variable = ov.op.util.Variable(info)
        batch = op.gather(op.shape_of(self.embedded), _ints(0), 0)
        empty = op.broadcast(_floats(0), op.concat([batch, _ints(self.heads, 0, HEAD_SIZE)], 0))
        whole = op.concat([op.gather(op.read_value(empty, variable), self.kept_rows, 0), new], 2)
        self.sinks.append(op.assign(whole, variable))
        return whole

    def listen(self, x: Node, index: int) -> tuple[Node, Node]:
        name = f"{self.layers[index]}/attention"
        keys, values = (op.convert(part, "f32") for part in self.audio[2 * index : 2 * index + 2])
        (queries,) = self.queries_keys_values(x, name)
        # With the keys on the left they are read in place; on the right, copied at every step.
        scores = op.matmul(keys, queries * _floats(SOFTENING), False, True)
        attention = op.softmax(_transpose(scores, 0, 1, 3, 2) + self.audio_mask, 3)
        heard = self.join_heads(op.matmul(attention, values, False, False))
        return self.linear(heard, f"{name}/linear_2"), attention

    def build(self, alignment_heads: list[list[int]]) -> ov.Model:
        x, listening = self.embedded, []
        for index, layer in enumerate(self.layers):
            q, k, v = self.queries_keys_values(x, f"{layer}/self_attention")
            k, v = self.remember(k), self.remember(v)
            mixed = self.join_heads(op.scaled_dot_product_attention(q, k, v, self.causal_mask))
            x = x + self.linear(mixed, f"{layer}/self_attention/linear_1")
            heard, attention = self.listen(x, index)
            x = self.feed_forward(x + heard, layer)
            if heads := [head for at, head in alignment_heads if at == index]:
                listening.append(op.gather(attention, _ints(*heads), 1))
        last = self.norm(op.gather(x, _ints(-1), 1), "decoder")
        logits = self.product(last, "decoder/projection", slice(None))
        results = [op.result(op.log_softmax(logits, 2)), op.result(op.concat(listening, 1))]
        inputs = [self.embedded, self.causal_mask, self.audio_mask, self.kept_rows, *self.audio]
        return ov.Model(results, self.sinks, inputs)

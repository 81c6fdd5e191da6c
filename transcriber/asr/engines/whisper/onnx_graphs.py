"""Whisper's encoder and decoder as ONNX graphs with int8 products, from a CTranslate2 model."""

from pathlib import Path

import numpy as np
from onnx import TensorProto

from transcriber.arrays import Array
from transcriber.asr.engines.whisper.runner import HEAD_SIZE
from transcriber.asr.engines.whisper.weights import layer_names, read_weights, usable_heads
from transcriber.models.graph import MICROSOFT, Graph, Value, quantize

# The audio's keys and values are int8, as the decoder reads all of them for every token. Two of
# their products with a uint8 must fit in 16 bits; see `quantize`.
_AUDIO_PEAK = 63
# What the encoder gives each decoder layer: the shape for one head, and the type.
_AUDIO_PARTS: dict[str, tuple[tuple[int | str, ...], type]] = {
    "keys": ((HEAD_SIZE, "frames"), np.int8),
    "key_steps": ((1, HEAD_SIZE), np.float32),
    "key_offsets": ((1, "frames"), np.int32),
    "values": (("frames", HEAD_SIZE), np.int8),
    "value_steps": ((1, HEAD_SIZE), np.float32),
    "value_means": ((1, HEAD_SIZE), np.float32),
}


def write_graphs(model: Path, target: Path) -> None:
    """Write `encoder.onnx` and `decoder.onnx` into the existing folder `target`."""
    weights = read_weights(model / "model.bin")
    alignment_heads = usable_heads(model, weights)
    _Encoder(Graph(target / "encoder.onnx", quantized=True), weights).write()
    _Decoder(Graph(target / "decoder.onnx", quantized=True), weights).write(alignment_heads)


class _Stack:
    """The layers that the encoder and the decoder have in common. A row is a frame or a token."""

    def __init__(self, graph: Graph, weights: dict[str, Array]) -> None:
        self.graph, self.weights = graph, weights
        self.width = len(weights["encoder/layer_norm/gamma"])
        self.heads = self.width // HEAD_SIZE

    def matrix(self, name: str) -> Array:
        weight = self.weights[f"{name}/weight"].astype(np.float32)
        return np.asarray((weight.T / self.weights.get(f"{name}/weight_scale", 1)).T, np.float32)

    def linear(self, x: Value, name: str) -> Value:
        return self.graph.linear(x, self.matrix(name), self.weights.get(f"{name}/bias"))

    def norm(self, x: Value, name: str) -> Value:
        gamma, beta = (self.weights[f"{name}/layer_norm/{part}"] for part in ("gamma", "beta"))
        return x.op("LayerNormalization", gamma, beta)

    def project(self, x: Value, name: str) -> list[Value]:
        """Apply a fused layer, such as queries, keys and values, part by part."""
        matrix = self.matrix(name)
        parts = len(matrix) // self.width
        products = self.graph.products(x, *np.split(matrix, parts))
        biases = np.split(self.weights[f"{name}/bias"], parts)
        return [product + bias for product, bias in zip(products, biases, strict=True)]

    def feed_forward(self, x: Value, layer: str) -> Value:
        hidden = self.linear(self.norm(x, f"{layer}/ffn"), f"{layer}/ffn/linear_0")
        return x + self.linear(hidden.op("Gelu"), f"{layer}/ffn/linear_1")


class _Encoder(_Stack):
    """Log-mel features of one window -> the keys and values that each decoder layer attends to."""

    def write(self) -> None:
        bands = self.weights["encoder/conv1/weight"].shape[1]
        x = self.graph.input("features", [1, bands, "time"])
        for name, stride in (("encoder/conv1", 1), ("encoder/conv2", 2)):
            bias = self.weights[f"{name}/bias"]
            x = x.op("Conv", self.matrix(name), bias, strides=[stride], pads=[1, 1]).op("Gelu")
        x = x.reshape(self.width, -1).transpose(1, 0)
        positions = self.graph.constant(self.weights["encoder/position_encodings/encodings"])
        x += positions.slice(0, [0], x.size(0))
        for layer in layer_names(self.weights, "encoder"):
            name = f"{layer}/self_attention"
            parts = self.project(self.norm(x, name), f"{name}/linear_0")
            inputs = (part.reshape(1, -1, self.width) for part in parts)
            mixed = self.graph.op(
                "MultiHeadAttention", *inputs, num_heads=self.heads, domain=MICROSOFT
            )
            x += self.linear(mixed.reshape(-1, self.width), f"{name}/linear_1")
            x = self.feed_forward(x, layer)
        x, outputs = self.norm(x, "encoder"), dict[str, Value]()
        for index, layer in enumerate(layer_names(self.weights, "decoder")):
            keys, values = self.project(x, f"{layer}/attention/linear_1")
            keys, key_steps, _ = self.to_int8(keys)  # the softmax cancels the keys' mean
            keys = keys.transpose(0, 2, 1)
            offsets = keys.op("Cast", to=TensorProto.INT32).op("ReduceSum", [1]) * np.int32(128)
            parts = [keys, key_steps, offsets, *self.to_int8(values)]
            outputs |= {f"{n}{index}": part for n, part in zip(_AUDIO_PARTS, parts, strict=True)}
        self.graph.save(**outputs)

    def to_int8(self, x: Value) -> list[Value]:
        """Heads by frames by channels in int8, and each channel's step and mean."""
        mean = x.op("ReduceMean", [0])
        centred = x - mean
        step = centred.op("Abs").op("ReduceMax", [0]) * (1 / _AUDIO_PEAK) + 1e-9
        whole = (centred / step).op("QuantizeLinear", 1.0, np.int8(0))
        return [t.reshape(0, self.heads, HEAD_SIZE).transpose(1, 0, 2) for t in (whole, step, mean)]


class _Decoder(_Stack):
    """Next tokens of a batch -> log probabilities, and the alignment heads' attention."""

    def write(self, alignment_heads: list[list[int]]) -> None:
        graph, weights = self.graph, self.weights
        tokens = graph.input("tokens", ["batch", "new"], np.int64)
        positions = graph.input("positions", ["new"], np.int64)
        causal_mask = graph.input("causal_mask", ["new", "all"])
        audio_mask = graph.input("audio_mask", ["batch", 1, 1, "frames"])
        self.shape = graph.op("Concat", tokens.op("Shape"), [self.heads, HEAD_SIZE], axis=0)
        embeddings, scales = quantize(self.matrix("decoder/embeddings"))
        x = graph.op("Gather", embeddings, tokens).op("Cast", to=TensorProto.FLOAT)
        x *= graph.op("Gather", scales[:, None], tokens)
        x += graph.op("Gather", weights["decoder/position_encodings/encodings"], positions)
        x = x.reshape(-1, self.width)

        caches: dict[str, Value] = {}
        attention = []
        for index, layer in enumerate(layer_names(weights, "decoder")):
            name = f"{layer}/self_attention"
            queries, *new = map(
                self.split_heads, self.project(self.norm(x, name), f"{name}/linear_0")
            )
            for kind, part in zip(("keys", "values"), new, strict=True):
                past = graph.input(f"past_{kind}{index}", ["batch", self.heads, "past", HEAD_SIZE])
                caches[f"all_{kind}{index}"] = past.op("Concat", part, axis=2)
            scores = queries @ caches[f"all_keys{index}"].transpose(0, 1, 3, 2) * HEAD_SIZE**-0.5
            mixed = (scores + causal_mask).op("Softmax") @ caches[f"all_values{index}"]
            x += self.linear(self.join_heads(mixed), f"{name}/linear_1")
            mixed, probabilities = self.cross_attention(x, f"{layer}/attention", index, audio_mask)
            x = self.feed_forward(x + mixed, layer)
            if heads := [head for at, head in alignment_heads if at == index]:
                attention.append(probabilities.op("Gather", heads, axis=1).op("Gather", -1, axis=2))
        last = x.op("Reshape", self.shape).op("Gather", -1, axis=1).reshape(-1, self.width)
        logits = self.linear(self.norm(last, "decoder"), "decoder/projection")
        graph.save(
            log_probabilities=logits.op("LogSoftmax"),
            attention=graph.op("Concat", *attention, axis=1),
            **caches,
        )

    def split_heads(self, x: Value) -> Value:
        return x.op("Reshape", self.shape).transpose(0, 2, 1, 3)

    def join_heads(self, x: Value) -> Value:
        return x.transpose(0, 2, 1, 3).reshape(-1, self.width)

    def cross_attention(self, x: Value, name: str, index: int, mask: Value) -> tuple[Value, Value]:
        """Without zero points, ONNX Runtime multiplies by the int8 keys and values in place."""
        keys, key_steps, key_offsets, values, value_steps, value_means = (
            self.graph.input(f"{part}{index}", ["batch", self.heads, *shape], dtype)
            for part, (shape, dtype) in _AUDIO_PARTS.items()
        )
        queries = self.split_heads(self.linear(self.norm(x, name), f"{name}/linear_0")) * key_steps
        step = queries.op("Abs").op("ReduceMax", [3]) * (1 / 127) + 1e-9
        queries = (queries / step).op("QuantizeLinear", 1.0, np.uint8(128))
        scores = (queries.op("MatMulInteger", keys) - key_offsets).op("Cast", to=TensorProto.FLOAT)
        probabilities = (scores * (step * HEAD_SIZE**-0.5) + mask).op("Softmax")
        # Probabilities that round to zero fall to the mean value.
        step = probabilities.op("ReduceMax", [3]) * (1 / 255)
        mixed = (probabilities / step).op("QuantizeLinear", 1.0).op("MatMulInteger", values)
        mixed = mixed.op("Cast", to=TensorProto.FLOAT) * step * value_steps + value_means
        return self.linear(self.join_heads(mixed), f"{name}/linear_2"), probabilities

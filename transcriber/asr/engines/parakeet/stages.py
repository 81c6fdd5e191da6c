"""Cut the converted encoder's graph into stages, as it is loaded. Its files are not changed.

The stages load in parallel, and the first gives the layers that tell voices apart. Each takes
several clips end to end, as a pass through the weights costs as much as 1.5 s of speech.
"""

from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import NodeProto, TensorProto, helper

from transcriber.models.graph import load_graph

VOICE_LAYERS = (4, 6)  # counted from 1; from the eighth on, the voice is lost
_STAGE_LAYERS = 6
_NORMS = 5  # in a layer; the last gives its output
_input = helper.make_tensor_value_info
_INPUTS = [
    _input("rows", TensorProto.FLOAT, ["time", None]),
    _input("mask", TensorProto.FLOAT, ["time", "time"]),  # added to the scores of attention
    # A convolution gets the rows with gaps between the clips.
    _input("spread", TensorProto.INT64, ["gapped"]),  # the row for each place
    _input("kept", TensorProto.FLOAT, ["gapped", 1]),  # 0 in a gap
    _input("places", TensorProto.INT64, ["time"]),  # the place of each row
]


def stages(path: Path) -> list[bytes]:
    """Models that take `_INPUTS`. Each gives the next one's rows, and the first `VOICE_LAYERS`."""
    model = load_graph(path)
    nodes = list(_keeping_clips_apart([*model.graph.node]))
    norms = [index for index, node in enumerate(nodes) if node.op_type == "LayerNormalization"]
    layers = norms[_NORMS - 1 :: _NORMS]
    voices = [nodes[layers[min(number, len(layers)) - 1]].output[0] for number in VOICE_LAYERS]
    ends = [*layers[_STAGE_LAYERS - 1 : -1 : _STAGE_LAYERS], len(nodes) - 1]
    found, first, source = [], 0, model.graph.input[0].name
    for end in ends:
        own = nodes[first : end + 1]
        outputs = [own[-1].output[0], *([] if first else voices)]
        found.append(_stage(model, own, source, outputs))
        first, source = end + 1, outputs[0]
    return found


def _keeping_clips_apart(nodes: list[NodeProto]) -> Iterator[NodeProto]:
    """Only attention and the convolution look at other rows."""
    for index, node in enumerate(nodes):
        steps = []
        if node.op_type == "Softmax":
            steps = [("Add", "mask")]
        elif _is_convolution(nodes, index + 2):  # its rows are reshaped and transposed first
            steps = [("Gather", "spread"), ("Mul", "kept")]
        for operator, other in steps:
            yield helper.make_node(operator, [node.input[0], other], [f"{other}{index}"])
            node.input[0] = f"{other}{index}"
        yield node
        if _is_convolution(nodes, index - 2):
            name, node.output[0] = node.output[0], f"places{index}"
            yield helper.make_node("Gather", [node.output[0], "places"], [name])


def _is_convolution(nodes: list[NodeProto], index: int) -> bool:
    return 0 <= index < len(nodes) and nodes[index].op_type == "Conv"


def _stage(model: onnx.ModelProto, nodes: list[NodeProto], rows: str, outputs: list[str]) -> bytes:
    used, made = {n for node in nodes for n in node.input}, {n for x in nodes for n in x.output}
    constants = [tensor for tensor in model.graph.initializer if tensor.name in used]
    given = {"", rows, *(one.name for one in (*_INPUTS, *constants))}
    # All that a stage takes from an earlier one, besides the rows, is their number.
    lengths = [helper.make_node("Shape", [rows], [name], end=1) for name in used - made - given]
    copies = [helper.make_node("Identity", [name], [f"out{i}"]) for i, name in enumerate(outputs)]
    graph = helper.make_graph(
        [helper.make_node("Identity", ["rows"], [rows]), *lengths, *nodes, *copies],
        "stage",
        _INPUTS,
        [onnx.ValueInfoProto(name=copy.output[0]) for copy in copies],
        constants,
    )
    stage = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    return bytes(stage.SerializeToString())

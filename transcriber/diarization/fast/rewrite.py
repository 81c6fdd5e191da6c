"""Changes to the two networks' ONNX graphs that save time and leave the results as they were.

Exports of one network differ, so each change looks for a pattern, and does nothing without it.
"""

from typing import Any


def filter_in_two_dimensions(graph: Any) -> None:
    """The segmenter filters its waveform in 1-D, but only 2-D convolutions have a direct kernel.

    torch exports that convolution inside a test of the input's shape, which always passes.
    """
    from onnx.helper import get_node_attr_value, make_node

    for index, test in enumerate(graph.node):
        branch = get_node_attr_value(test, "then_branch").node if test.op_type == "If" else []
        if [node.op_type for node in branch] == ["Conv"]:
            inputs = {name: f"{name}_2d" for name in branch[0].input}
            strides = [1, *get_node_attr_value(branch[0], "strides")]
            nodes = [
                make_node("Constant", [], ["height"], value_ints=[2]),
                *(make_node("Unsqueeze", [old, "height"], [new]) for old, new in inputs.items()),
                make_node("Conv", [*inputs.values()], ["bands"], strides=strides),
                make_node("Squeeze", ["bands", "height"], test.output),
            ]
            for offset, node in enumerate(nodes, 1):
                graph.node.insert(index + offset, node)
            del graph.node[index]
            return


def pool_once(graph: Any) -> None:
    """CAM++ adds its input's mean to the mean of each 2 s, and convolves that at every frame.

    Our inputs have 2 s at most, so the two means are equal, and one frame stands for all.
    """
    # Some exports pad before they pool.
    pooled = {node.input[0] for node in graph.node if node.op_type in ("AveragePool", "Pad")}
    means = {n.output[0] for n in graph.node if n.op_type == "ReduceMean" and n.input[0] in pooled}
    needed = {output.name for output in graph.output}
    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Add" and (mean := means.intersection(node.input)):
            node.input[:] = [*mean, *mean]
        if needed.isdisjoint(node.output):
            del graph.node[index]
        else:
            needed.update(node.input)
    del graph.value_info[:]  # the shapes after each sum have changed

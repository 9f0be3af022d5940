"""Writing an ONNX graph, operator by operator, with its weights in a file beside it."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

OPSET, RUNTIME_DOMAIN = 23, "com.microsoft"
PAGE = 1 << 16  # bytes; each array begins on one, so that it can be mapped into memory


class Graph:
    """Values go by their names. An array or a list that is given in place of one becomes a constant."""

    def __init__(self, path: Path) -> None:
        self.path, self.weights = path, path.with_suffix(".weights")
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: Any, *shape: int | str) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape))
        return name

    def constant(self, values: Any) -> str:
        tensor = numpy_helper.from_array(np.asarray(values), f"c{len(self.constants)}")
        if len(tensor.raw_data) >= PAGE:
            with self.weights.open("ab") as file:
                file.write(bytes(-file.tell() % PAGE))
                set_external_data(tensor, self.weights.name, file.tell(), len(tensor.raw_data))
                file.write(tensor.raw_data)
            tensor.ClearField("raw_data")
            tensor = onnx.TensorProto.FromString(tensor.SerializeToString())  # lets go of the bytes
        self.constants.append(tensor)
        return tensor.name

    def many(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """An operator with so many outputs."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [f"{operator}{len(self.nodes)}.{number}" for number in range(count)]
        domain = "" if onnx.defs.has(operator) else RUNTIME_DOMAIN
        self.nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(1, operator, *inputs, **attributes)[0]

    def save(self, *outputs: str) -> None:
        """The outputs are float32."""
        declared = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, self.path.stem, self.inputs, declared, self.constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        self.path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=11).SerializeToString())

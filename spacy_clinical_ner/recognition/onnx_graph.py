"""Writing a graph in ONNX's file format, which is a few protocol buffer messages, and opening it.

Importing the onnx package for this would double our share of a pipeline's start. The numbers are
the fields' in onnx.proto, and a test has that package check the result.
"""

import struct
from typing import Any

import numpy as np

_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
# ONNX's own operators, and ONNX Runtime's additions.
_OPSETS = {"": 17, "com.microsoft": 1}


class Graph:
    """Collects nodes. A value is the name of an input, or of a node's output."""

    def __init__(self) -> None:
        self.inputs: list[bytes] = []
        self.nodes: list[bytes] = []
        self.constants: list[bytes] = []

    def add_input(self, name: str, dtype: str) -> str:
        """An input of any shape."""
        self.inputs.append(_declare(name, dtype))
        return name

    def add(self, kind: str, *inputs: Any, domain: str = "", **attributes: float) -> str:
        """Add a node, and return its value. An input that is no name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        settings = [
            _message(
                {1: name, 3: value, 20: 2} if isinstance(value, int) else {1: name, 2: value, 20: 1}
            )
            for name, value in attributes.items()
        ]
        output = f"value{len(self.nodes)}"
        self.nodes.append(_message({1: names, 2: output, 4: kind, 5: settings, 7: domain}))
        return output

    def to_bytes(self, output: str) -> bytes:
        """The model that computes this float32 value."""
        parts = {1: self.nodes, 2: "network", 5: self.constants, 11: self.inputs}
        graph = _message(parts | {12: _declare(output, "float32")})
        return _message({1: 8, 7: graph, 8: [_message({1: d, 2: v}) for d, v in _OPSETS.items()]})

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self.constants)}"
        fields = {1: list(array.shape), 2: _TYPES[array.dtype.name], 8: name, 9: array.tobytes()}
        self.constants.append(_message(fields))
        return name


def open_session(graph: bytes, *, threads: int) -> Any:
    """An ONNX Runtime session that runs the graph on the CPU."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # Each session has threads of its own, which must not take the cores while another runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # It would keep a plan for each length of input.
    options.log_severity_level = 3
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _declare(name: str, dtype: str) -> bytes:
    return _message({1: name, 2: _message({1: _message({1: _TYPES[dtype]})})})


def _message(fields: dict[int, Any]) -> bytes:
    parts = []
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += [_varint(number << 3), _varint(value)]
            elif isinstance(value, float):
                parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)

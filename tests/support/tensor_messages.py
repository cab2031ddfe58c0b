"""TensorFlow's and the Open Inference Protocol's messages for Python's protobuf."""

from descriptors import classes
from google.protobuf import descriptor_pb2, descriptor_pool
from row_messages import add_fields

# Written as in row_messages. A name that starts with _ holds the place of a number.
MESSAGES = {
    "Dim": "size:int64",
    "Shape": "_1:bool dim:*Dim",
    "TfTensor": "dtype:int32 tensor_shape:Shape version_number:int32 tensor_content:bytes "
                "float_val:*float double_val:*double int_val:*int32 string_val:*bytes "
                "scomplex_val:*float int64_val:*int64 bool_val:*bool dcomplex_val:*double "
                "half_val:*int32 _14:bool _15:bool uint32_val:*uint32 uint64_val:*uint64 "
                "float8_val:bytes",
    "TfRequest": "model_spec:ModelSpec inputs:{TfTensor output_filter:*string",
    "TfResponse": "outputs:{TfTensor model_spec:ModelSpec",
    "Contents": "bool_contents:*bool int_contents:*int32 int64_contents:*int64 "
                "uint_contents:*uint32 uint64_contents:*uint64 fp32_contents:*float "
                "fp64_contents:*double bytes_contents:*bytes",
    "OipTensor": "name:string datatype:string shape:*int64 _4:bool contents:Contents",
    "OipRequest": "model_name:string model_version:string id:string _4:bool inputs:*OipTensor "
                  "outputs:*ModelSpec raw_input_contents:*bytes",
    "OipResponse": "model_name:string model_version:string id:string _4:bool outputs:*OipTensor "
                   "raw_output_contents:*bytes",
}

file = descriptor_pb2.FileDescriptorProto(
    name="tensors.proto", package="rows", syntax="proto3", dependency=["rows.proto"])
for name, fields in MESSAGES.items():
    add_fields(file.message_type.add(name=name), fields)

TfTensor, TfRequest, TfResponse, OipRequest, OipResponse = classes(
    descriptor_pool.Default(), file,
    ["TfTensor", "TfRequest", "TfResponse", "OipRequest", "OipResponse"])

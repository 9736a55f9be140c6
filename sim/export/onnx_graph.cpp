// The numbers of fields and types are those of onnx.proto.
#include "sim/export/onnx_graph.hpp"

#include <google/protobuf/unknown_field_set.h>

namespace kinegraph {
namespace {

constexpr int kFloatType = 1, kInt64Type = 7, kIntAttribute = 2;
constexpr int kIrVersion = 8, kOperatorSet = 18;

class ProtoMessage {
 public:
  ProtoMessage& add(int field, std::int64_t number) {
    fields_.AddVarint(field, number);
    return *this;
  }
  ProtoMessage& add(int field, const std::string& bytes) {
    fields_.AddLengthDelimited(field, bytes);
    return *this;
  }
  ProtoMessage& add(int field, const ProtoMessage& part) { return add(field, part.bytes()); }
  template <class Item>
  ProtoMessage& add(int field, const std::vector<Item>& items) {
    for (const Item& item : items) add(field, item);
    return *this;
  }

  std::string bytes() const {
    std::string text;
    fields_.SerializeToString(&text);
    return text;
  }

 private:
  google::protobuf::UnknownFieldSet fields_;
};

std::string valueInfo(const OnnxGraph::Port& port) {
  ProtoMessage shape, tensor;
  for (const int size : {1, port.width}) shape.add(/*dim*/ 1, ProtoMessage().add(/*dim_value*/ 1, size));
  tensor.add(/*elem_type*/ 1, kFloatType).add(/*shape*/ 2, shape);
  return ProtoMessage()
      .add(/*name*/ 1, port.name)
      .add(/*type*/ 2, ProtoMessage().add(/*tensor_type*/ 1, tensor))
      .bytes();
}

std::string nodeOf(const char* op, const std::vector<std::string>& inputs, const std::string& output,
                   const char* attribute = nullptr, int value = 0) {
  ProtoMessage node;
  node.add(/*input*/ 1, inputs).add(/*output*/ 2, output).add(/*op_type*/ 4, op);
  if (attribute != nullptr)
    node.add(/*attribute*/ 5,
             ProtoMessage().add(/*name*/ 1, attribute).add(/*i*/ 3, value).add(/*type*/ 20, kIntAttribute));
  return node.bytes();
}

}  // namespace

OnnxGraph::Value OnnxGraph::tensor(int type, const std::vector<std::int64_t>& shape,
                                   std::span<const std::byte> bytes) {
  Value name = "constant_" + std::to_string(tensors_.size());
  const std::string raw(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  tensors_.push_back(ProtoMessage()
                         .add(/*dims*/ 1, shape)
                         .add(/*data_type*/ 2, type)
                         .add(/*name*/ 8, name)
                         .add(/*raw_data*/ 9, raw)
                         .bytes());
  return name;
}

OnnxGraph::Value OnnxGraph::constant(std::span<const double> numbers,
                                     const std::vector<std::int64_t>& shape) {
  const std::vector<float> narrow(numbers.begin(), numbers.end());
  return tensor(kFloatType, shape, std::as_bytes(std::span(narrow)));
}

OnnxGraph::Value OnnxGraph::indices(const std::vector<std::int64_t>& numbers) {
  return tensor(kInt64Type, {std::ssize(numbers)}, std::as_bytes(std::span(numbers)));
}

OnnxGraph::Value OnnxGraph::apply(const char* op, const std::vector<Value>& inputs, const char* attribute,
                                  int value) {
  Value output = op + ("_" + std::to_string(nodes_.size()));
  nodes_.push_back(nodeOf(op, inputs, output, attribute, value));
  return output;
}

OnnxGraph::Value OnnxGraph::toIntegers(const Value& value) {
  return apply("Cast", {value}, "to", kInt64Type);
}

OnnxGraph::Value OnnxGraph::toFloats(const Value& value) { return apply("Cast", {value}, "to", kFloatType); }

std::string OnnxGraph::finish(const Port& input, const Value& result, const Port& output) {
  nodes_.push_back(nodeOf("Identity", {result}, output.name));
  ProtoMessage graph, model;
  graph.add(/*node*/ 1, nodes_).add(/*name*/ 2, "policy").add(/*initializer*/ 5, tensors_);
  graph.add(/*input*/ 11, valueInfo(input)).add(/*output*/ 12, valueInfo(output));
  model.add(/*ir_version*/ 1, kIrVersion).add(/*producer_name*/ 2, "Kinegraph").add(/*graph*/ 7, graph);
  model.add(/*opset_import*/ 8, ProtoMessage().add(/*version*/ 2, kOperatorSet));
  for (const auto& [key, text] : metadata_)
    model.add(/*metadata_props*/ 14, ProtoMessage().add(/*key*/ 1, key).add(/*value*/ 2, text));
  return model.bytes();
}

}  // namespace kinegraph

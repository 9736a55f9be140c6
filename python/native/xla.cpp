// Engines behind XLA's foreign function interface. A call has one attribute, an array of int32: the number
// of its engine, then its CallNumbers.
#include <fmt/format.h>
#include <xla/ffi/api/c_api.h>

#include "python/native/bindings.hpp"

namespace kinegraph {
namespace {

/// Compiled functions name engines for as long as JAX keeps them, which nothing tells us.
class EngineTable {
 public:
  static EngineTable& get() {
    static auto* table = new EngineTable;  // XLA's threads may outlive static objects
    return *table;
  }

  int numberOf(const std::shared_ptr<Engine>& engine) {
    const std::scoped_lock lock(mutex_);
    const auto number = std::ranges::find(engines_, engine) - engines_.begin();
    if (number == std::ssize(engines_)) engines_.push_back(engine);
    return static_cast<int>(number);
  }

  Engine& at(int number) {
    const std::scoped_lock lock(mutex_);
    if (number < 0 || number >= std::ssize(engines_))
      throw InputError("the function was compiled with a model of another process");
    return *engines_[number];
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Engine>> engines_;
};

std::vector<Array> arraysOf(std::span<void*> buffers) {
  std::vector<Array> arrays;
  for (const void* entry : buffers) {
    const auto& buffer = *static_cast<const XLA_FFI_Buffer*>(entry);
    size_t bytes = buffer.dtype == XLA_FFI_DataType_F64 ? 8 : buffer.dtype == XLA_FFI_DataType_U8 ? 1 : 4;
    for (const int64_t length : std::span(buffer.dims, buffer.rank)) bytes *= length;
    arrays.push_back({buffer.data, bytes});
  }
  return arrays;
}

/// The calls that we make are the same in every minor version, so we answer with the asker's.
bool answersForMetadata(const XLA_FFI_CallFrame& frame) {
  if (frame.extension_start == nullptr || frame.extension_start->type != XLA_FFI_Extension_Metadata)
    return false;
  XLA_FFI_Metadata& metadata =
      *reinterpret_cast<XLA_FFI_Metadata_Extension*>(frame.extension_start)->metadata;
  const int asker = frame.api != nullptr ? frame.api->api_version.minor_version : XLA_FFI_API_MINOR;
  metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                          std::min(asker, XLA_FFI_API_MINOR)};
  metadata.traits = 0;
  return true;
}

XLA_FFI_Error* execute(const XLA_FFI_CallFrame& frame, bool onGpu) {
  const auto* attribute =
      static_cast<const XLA_FFI_Array*>(frame.attrs.size == 1 ? *frame.attrs.attrs : nullptr);
  CallNumbers numbers{};
  if (attribute == nullptr || *frame.attrs.types != XLA_FFI_AttrType_ARRAY ||
      attribute->dtype != XLA_FFI_DataType_S32 || attribute->size != numbers.size() + 1)
    throw std::invalid_argument("the call's attribute is not Kinegraph's");
  const auto* given = static_cast<const int*>(attribute->data);
  std::copy_n(given + 1, numbers.size(), numbers.begin());
  Engine& engine = EngineTable::get().at(given[0]);

  XLA_FFI_Stream_Get_Args stream{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame.ctx, nullptr};
  XLA_FFI_DeviceOrdinal_Get_Args place{XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr, frame.ctx, kCpu};
  if (onGpu) {
    if (XLA_FFI_Error* error = frame.api->XLA_FFI_Stream_Get(&stream)) return error;
    if (XLA_FFI_Error* error = frame.api->XLA_FFI_DeviceOrdinal_Get(&place)) return error;
  }
  if (place.device_ordinal != engine.device().number) {
    throw InputError(fmt::format("the model is on {}, and JAX runs this function on {}",
                                 engine.device().flag(), DeviceInfo{place.device_ordinal}.flag()));
  }
  engine.enqueue(callOf(numbers), arraysOf(std::span(frame.args.args, frame.args.size)),
                 arraysOf(std::span(frame.rets.rets, frame.rets.size)), 0, stream.stream);
  return nullptr;
}

template <bool kOnGpu>
XLA_FFI_Error* handle(XLA_FFI_CallFrame* frame) {
  try {
    return answersForMetadata(*frame) ? nullptr : execute(*frame, kOnGpu);
  } catch (const std::exception& error) {
    XLA_FFI_Error_Create_Args failure{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, error.what(),
                                      XLA_FFI_Error_Code_FAILED_PRECONDITION};
    return frame->api->XLA_FFI_Error_Create(&failure);
  }
}

}  // namespace

void bindXla(nb::module_& module) {
  module.def("xla_number",
             [](const std::shared_ptr<Engine>& engine) { return EngineTable::get().numberOf(engine); });
  module.def("xla_handler", [](bool onGpu) {
    return nb::capsule(reinterpret_cast<void*>(onGpu ? &handle<true> : &handle<false>));
  });
}

}  // namespace kinegraph

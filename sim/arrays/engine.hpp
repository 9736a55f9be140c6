#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "sim/arrays/gpu_streams.hpp"
#include "sim/arrays/program.hpp"
#include "sim/device/buffer.hpp"

namespace kinegraph {

/// Runs the programs of one model or task. Any thread may call it, and calls take turns.
class Engine {
 public:
  using SourceMaker = std::function<std::unique_ptr<ProgramSource>(Device&)>;

  Engine(const Execution& execution, const SourceMaker& makeSource);

  const DeviceInfo& device() const { return device_->info(); }
  int usualContactCapacity();
  std::size_t tapeBytes(const Call& call);

  /// On arrays in the device's memory. A GPU waits only the first time that it meets a Call; the CPU does the
  /// work at once, and throws Stopped if `stops` says so.
  void enqueue(const Call& call, std::span<const Array> inputs, std::span<const Array> outputs,
               std::uint64_t seed, Stream stream, const StopCheck& stops = {});
  /// On arrays in the host's memory; it waits.
  void run(const Call& call, std::span<const Array> inputs, std::span<const Array> outputs,
           std::uint64_t seed, const StopCheck& stops = {});

 private:
  struct Prepared {
    Call call;
    std::unique_ptr<Program> program;
    std::unique_ptr<Pipeline> pipeline;
    bool captured = false;  // a caller's graph holds its addresses
  };

  Prepared& preparedFor(const Call& call);
  void forgetOldest();
  void launch(const Call& call, CallArguments arguments, Stream stream, const StopCheck& stops);

  std::mutex mutex_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<ProgramSource> source_;
  StreamOrder order_;
  std::list<Prepared> prepared_;  // the latest first
  Buffer<std::byte> staging_;     // on a GPU, for arrays of the host
};

}  // namespace kinegraph

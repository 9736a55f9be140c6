#include "sim/arrays/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/limits.hpp"

namespace kinegraph {
namespace {

void checkSizes(const Call& call) {
  constexpr int64_t kMostItems = std::numeric_limits<int>::max() / kWarpSize;
  if (call.worlds < 1 || call.worlds > kMostWorlds || call.steps < 1 || call.steps > kMostSteps ||
      (call.steps + int64_t{1}) * call.worlds > kMostItems) {
    throw InputError(fmt::format(
        "a call takes 1 to {} worlds and 1 to {} steps, and {} states in all, not {} worlds and {} steps",
        kMostWorlds, kMostSteps, kMostItems, call.worlds, call.steps));
  }
}

LaunchList withFusions(const LaunchList& list) {
  LaunchList fused;
  for (Launch& launch : list.fused()) fused.add(std::move(launch));
  return fused;
}

/// An eager pipeline reads each launch's arguments as it starts it, so new ones need no new pipeline.
void rebind(const Pipeline& pipeline, const LaunchList& list) {
  const std::vector<Launch>& held = *pipeline.status().launches;
  const auto identity = [](const Launch& launch) {
    return std::tuple(launch.cpuFunction, launch.cudaFunction, launch.shape.items);
  };
  if (!std::ranges::equal(held, list.launches(), {}, identity, identity))
    throw std::logic_error("a program wrote other launches than the first time");
  // The vector is const, but its elements are not.
  for (size_t i = 0; i < held.size(); ++i) const_cast<Launch&>(held[i]).kernel = list.launches()[i].kernel;
}

/// The same sizes, one after another in a block.
std::vector<Array> placedIn(BlockLayout& block, std::span<const Array> arrays) {
  std::vector<Array> placed;
  placed.reserve(arrays.size());
  for (const Array& array : arrays) placed.push_back({block.take<std::byte>(array.bytes), array.bytes});
  return placed;
}

}  // namespace

Engine::Engine(const Execution& execution, const SourceMaker& makeSource) : order_(execution.device) {
  const KeptGpu kept(execution.device != kCpu);
  device_ = openDevice(execution.device, execution.threads);
  source_ = makeSource(*device_);
}

int Engine::usualContactCapacity() {
  const std::scoped_lock lock(mutex_);
  const KeptGpu kept(device().isGpu());
  return source_->usualContactCapacity();
}

size_t Engine::tapeBytes(const Call& call) {
  const std::scoped_lock lock(mutex_);
  const KeptGpu kept(device().isGpu());
  checkSizes(call);
  return source_->tapeBytes(call);
}

void Engine::enqueue(const Call& call, std::span<const Array> inputs, std::span<const Array> outputs,
                     std::uint64_t seed, Stream stream, const StopCheck& stops) {
  const std::scoped_lock lock(mutex_);
  const KeptGpu kept(device().isGpu());
  launch(call, {ArrayCursor(inputs), ArrayCursor(outputs), seed}, stream, stops);
}

void Engine::run(const Call& call, std::span<const Array> inputs, std::span<const Array> outputs,
                 std::uint64_t seed, const StopCheck& stops) {
  if (!device().isGpu()) return enqueue(call, inputs, outputs, seed, nullptr, stops);
  const std::scoped_lock lock(mutex_);
  const KeptGpu kept(true);
  BlockLayout needed;
  placedIn(needed, inputs);
  placedIn(needed, outputs);
  if (needed.bytes() > staging_.size()) {
    staging_ = {};
    staging_ = Buffer<std::byte>(*device_, needed.bytes());
  }
  BlockLayout block(staging_.data());
  const std::vector<Array> given = placedIn(block, inputs), results = placedIn(block, outputs);
  for (size_t i = 0; i < given.size(); ++i) device_->copy(given[i].data, inputs[i].data, given[i].bytes);
  launch(call, {ArrayCursor(given), ArrayCursor(results), seed}, nullptr, stops);
  order_.wait();
  for (size_t i = 0; i < results.size(); ++i)
    device_->copy(outputs[i].data, results[i].data, results[i].bytes);
}

Engine::Prepared& Engine::preparedFor(const Call& call) {
  const auto found = std::ranges::find(prepared_, call, &Prepared::call);
  if (found != prepared_.end()) {
    prepared_.splice(prepared_.begin(), prepared_, found);
  } else {
    checkSizes(call);
    forgetOldest();
    prepared_.push_front({call, source_->make(call)});
  }
  return prepared_.front();
}

/// Freeing a GPU's memory waits for the work that uses it.
void Engine::forgetOldest() {
  constexpr size_t kAlwaysKept = 4, kMostKept = 32;
  for (auto entry = prepared_.end(); entry != prepared_.begin() && prepared_.size() > kAlwaysKept;) {
    if (prepared_.size() < kMostKept && device_->allocatedBytes() < device().memoryBytes / 10) return;
    if (!(--entry)->captured) entry = prepared_.erase(entry);
  }
}

void Engine::launch(const Call& call, CallArguments arguments, Stream stream, const StopCheck& stops) {
  const bool capturing = order_.isCapturing(stream);
  if (capturing && std::ranges::count(prepared_, call, &Prepared::call) == 0)
    throw InputError("a call must have run once with the same sizes before a CUDA Graph captures it");
  Prepared& prepared = preparedFor(call);
  LaunchList list;
  prepared.program->write(list, arguments);
  if (device_->fusionPays(list)) list = withFusions(list);
  if (prepared.pipeline) {
    rebind(*prepared.pipeline, list);
  } else {
    prepared.pipeline = device_->prepare(list, {.mode = LaunchMode::Eager});
  }
  prepared.captured |= capturing;
  device_->stopCheck = stops;
  if (!capturing) order_.beforeCall(stream);
  prepared.pipeline->enqueue(stream);
  if (!capturing) order_.afterCall(stream);
}

}  // namespace kinegraph

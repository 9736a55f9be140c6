// Work on dense arrays that another library owns, with the worlds first.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "sim/device/device.hpp"

namespace kinegraph {

/// In a device's memory. One that is left out has no bytes.
struct Array {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// rollouts.hpp and episodes.hpp list the arrays of each.
enum class Operation { Forward, Backward, Linearize, BeginEpisodes, StepEpisodes };

/// All that decides which kernels an operation launches.
struct Call {
  enum Option {
    kTape = 1,       // a forward pass keeps its tape, in its last output
    kSensors = 2,    // are read, or have weights
    kMocap = 4,      // poses are given
    kLastOnly = 8,   // states are whole rows, and only the last step is given back
    kGripping = 16,  // see Variation::gripping
    kByFields = 32,  // a backward pass gives the gradients by the fields too
  };

  Operation operation;
  int worlds, steps, contactCapacity;
  int fields;  // a bit for each Field that is given
  int options;

  bool has(Option option) const { return (options & option) != 0; }
  bool operator==(const Call&) const = default;
};

/// Hands out a call's inputs or outputs in turn. Throws std::invalid_argument for one of another size.
class ArrayCursor {
 public:
  explicit ArrayCursor(std::span<const Array> arrays) : rest_(arrays) {}

  template <class Item>
  Item* take(std::size_t count) {
    if (rest_.empty() || rest_.front().bytes != count * sizeof(Item))
      throw std::invalid_argument("an array is missing, or has the wrong size for its call");
    void* data = count == 0 ? nullptr : rest_.front().data;
    rest_ = rest_.subspan(1);
    return static_cast<Item*>(data);
  }
  /// Null if it is left out.
  template <class Item>
  Item* takeOptional(std::size_t count) {
    return take<Item>(!rest_.empty() && rest_.front().bytes == 0 ? 0 : count);
  }

 private:
  std::span<const Array> rest_;
};

struct CallArguments {
  ArrayCursor inputs, outputs;
  std::uint64_t seed;
};

/// One Call, with the scratch memory that it needs.
class Program {
 public:
  virtual ~Program() = default;

  /// The launches differ only in their arguments from one time to the next, and only the first allocates.
  virtual void write(LaunchList& list, CallArguments& arguments) = 0;
};

/// A model or a task on a device. It outlives its programs.
class ProgramSource {
 public:
  virtual ~ProgramSource() = default;

  virtual std::unique_ptr<Program> make(const Call& call) = 0;
  /// Suits most motions.
  virtual int usualContactCapacity() = 0;
  virtual std::size_t tapeBytes(const Call& call) = 0;
};

}  // namespace kinegraph

// A model as its user wrote it, which can be written again with other numbers in it.
#pragma once

#include "sim/identify/unknowns.hpp"
#include "sim/io/write_file.hpp"
#include "sim/mjcf/portable_model.hpp"

namespace kinegraph {

struct FittedNumbers {
  PerField<std::vector<double>> fields;  // all, and whole
  std::optional<double> delay;           // in place of every actuator's
};

class ModelText {
 public:
  /// Of URDF, it is the MJCF that `kinegraph convert` gives. Throws InputError.
  ModelText(const std::filesystem::path& file, bool floating);

  /// From files in memory, beside their origin.
  explicit ModelText(const PortableModel& files);

  const Model& model() const { return model_; }
  /// Among the elements of that.
  Originals originals() const;
  /// That it was read from.
  const Paths& sources() const { return sources_; }

  /// The text of a main file at `file` that compiles to these numbers, which it checks by compiling it.
  /// Throws InputError for a number that cannot be written.
  std::string with(const FittedNumbers& numbers, const std::filesystem::path& file) const;

  /// That text, and the meshes of a URDF robot beside it.
  void save(const FittedNumbers& numbers, const std::filesystem::path& file) const;

 private:
  std::filesystem::path mainFile_;
  ModelFiles files_;
  Model model_;
  Paths sources_;
  ModelFiles::Contents converted_;  // of URDF: its files but the main one, by path from that
  bool inMemory_ = false;
};

}  // namespace kinegraph

// A policy's part of a saved run (docs/formats.md).
#pragma once

#include "sim/io/npz.hpp"
#include "sim/policy/training.hpp"

namespace kinegraph {

/// The least format of saved runs whose readers play the task's policy rightly.
int policyFormat(const Task& task);

void putTraining(const Task& task, const Training& training, NpyArrays& arrays);

/// Null if the run holds no policy. Throws InputError for one that does not fit the task.
std::shared_ptr<const Training> getTraining(const NpzFile& npz, const Task& task);

}  // namespace kinegraph

// Saves on request, and autosaves.
#include "app/state/autosaves.hpp"
#include "app/state/optimizer_worker.hpp"
#include "sim/export/export.hpp"
#include "sim/io/write_file.hpp"

namespace kinegraph {

void OptimizerWorker::save(const std::filesystem::path& file) {
  warnOf(optimization().save(file));
  autosave_.unsavedSeconds = 0;
  status_.lastSaved = file;
  log_.note("Saved " + file.string());
}

void OptimizerWorker::exportPolicy(const std::filesystem::path& file) {
  const Training* policy = optimization().policy();
  if (policy == nullptr) throw InputError("There is no policy yet.");
  writeFile(file, policyAsOnnx(optimization_->task(), *policy));
  log_.note("Exported " + file.string() + ". The policy has run in simulation only.");
  if (!optimization_->finished()) warnOf("Its training is not finished.");
  if (missedCount(optimization_->verdicts()) > 0) warnOf("It misses outcomes of its task.");
}

void OptimizerWorker::saveUnsaved() {
  // Other windows may have pruned the file.
  std::error_code ignored;
  const bool gone = !autosave_.file.empty() && !std::filesystem::exists(autosave_.file, ignored);
  if (optimization_ && (autosave_.unsavedSeconds > 0 || gone)) attempt([&] { autosave(); });
}

void OptimizerWorker::saveIfPaused() {
  const bool optimising = wishes_.running && !halted_ && !wishes_.live;
  if (!optimising && std::exchange(iteratedSincePause_, false)) saveUnsaved();
}

void OptimizerWorker::autosave() {
  warnOf(autosaveRun(*optimization_, autosave_.seconds, autosave_.file));
  autosave_.unsavedSeconds = 0;
}

void OptimizerWorker::endAutosave() {
  // A dragged slider gives up a motion at every step.
  if (!autosave_.file.empty() || autosave_.seconds > kBriefSeconds) saveUnsaved();
  if (!autosave_.file.empty()) log_.note("The run up to here is in " + autosave_.file.string());
  autosave_ = {};
}

void OptimizerWorker::saveAtOnce(const DeviceError& error) {
  start();
  if (!optimization_) return;
  autosave();
  log_.add({Severity::Warning, "The run so far is in " + autosave_.file.string()});
  hooks_.cudaLost(error, autosave_.file, status_.execution);
}

void OptimizerWorker::autosaveIfDue() {
  if (autosave_.unsavedSeconds > kAutosaveSeconds && autosavePace_.due())
    autosavePace_.run([&] { autosave(); });
}

}  // namespace kinegraph

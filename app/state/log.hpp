#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "sim/base/stopwatch.hpp"

namespace kinegraph {

enum class Severity { Note, Warning, Error };

struct LogEntry {
  Severity severity = Severity::Note;
  std::string text;
  std::string remedy;  // may be empty
  std::string topic;   // what repeats have in common, if not the text
  int iteration = -1;  // at which it first happened, if it belongs to one
  std::optional<double> taskTime;
  int count = 1;
  double seconds = 0;  // since the log began
};

/// What the user is told. Any thread may write and read it. Warnings and errors go to standard error too.
class Log {
 public:
  /// `changed` is called on the writer's thread.
  explicit Log(std::function<void()> changed) : changed_(std::move(changed)) {}

  /// A repeat of a recent entry raises that one's count and moves it to the end.
  void add(LogEntry entry);
  void note(std::string text) { add({Severity::Note, std::move(text)}); }
  void error(const std::exception& error, std::string remedy = {}) {
    add({Severity::Error, error.what(), std::move(remedy)});
  }
  /// For when the iterations that entries point to are gone.
  void forgetPlaces();
  void clear();

  /// Rises with each change.
  int revision() const { return revision_; }
  std::deque<LogEntry> entries() const;
  double seconds() const { return clock_.seconds(); }

 private:
  std::function<void()> changed_;
  Stopwatch clock_;
  mutable std::mutex mutex_;
  std::deque<LogEntry> entries_;
  std::atomic<int> revision_ = 0;
};

}  // namespace kinegraph

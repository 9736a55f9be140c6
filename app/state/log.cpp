#include "app/state/log.hpp"

#include <algorithm>
#include <cstdio>

#include "app/state/wording.hpp"

namespace kinegraph {

void Log::add(LogEntry entry) {
  constexpr std::ptrdiff_t kMostEntries = 300, kRecentEntries = 8;
  for (std::string* words : {&entry.text, &entry.remedy}) *words = inWindowsWords(std::move(*words));
  {
    const std::lock_guard lock(mutex_);
    const auto recent = entries_.end() - std::min(kRecentEntries, std::ssize(entries_));
    const auto twin = std::find_if(recent, entries_.end(), [&](const LogEntry& known) {
      return entry.topic.empty() ? known.text == entry.text : known.topic == entry.topic;
    });
    if (twin != entries_.end()) {
      entry = *twin;
      ++entry.count;
      entries_.erase(twin);
    } else if (entry.severity != Severity::Note) {
      std::fprintf(stderr, "%s: %s\n%s%s", entry.severity == Severity::Error ? "error" : "warning",
                   entry.text.c_str(), entry.remedy.c_str(), entry.remedy.empty() ? "" : "\n");
    }
    entry.seconds = clock_.seconds();
    entries_.push_back(std::move(entry));
    if (std::ssize(entries_) > kMostEntries) entries_.pop_front();
    ++revision_;
  }
  changed_();
}

void Log::forgetPlaces() {
  const std::lock_guard lock(mutex_);
  for (LogEntry& entry : entries_) {
    entry.iteration = -1;
    entry.topic.clear();
  }
  ++revision_;
}

void Log::clear() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
  ++revision_;
}

std::deque<LogEntry> Log::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

}  // namespace kinegraph

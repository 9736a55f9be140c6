#pragma once

#include <future>

namespace kinegraph {

/// What another thread has worked out for the latest `Question`. One job runs at a time, and none is waited
/// for.
template <class Question, class Answer>
class BackgroundResult {
 public:
  /// Once a frame. Throws what a job threw, and then has no answer.
  void collect() {
    if (!pending() || job_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    answer_ = {};
    Answer found = job_.get();
    if (!forgotten_) answer_ = std::move(found);
  }

  template <class Work>
  void ask(const Question& question, const Work& work) {
    if (pending() || (question == question_ && !forgotten_)) return;
    question_ = question;
    forgotten_ = false;
    job_ = std::async(std::launch::async, work);
  }

  /// The answer, and that of a job under way.
  void forget() {
    answer_ = {};
    forgotten_ = true;
  }

  bool pending() const { return job_.valid(); }
  const Answer& answer() const { return answer_; }

 private:
  Question question_{};
  Answer answer_{};
  std::future<Answer> job_;
  bool forgotten_ = false;
};

}  // namespace kinegraph

#include "app/state/verdict_wording.hpp"

#include <fmt/ranges.h>

#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

/// A planar robot is kept upright by the angle of its root's hinge, in a term of that name.
bool isAboutTilt(const Term& term) { return term.residual == Residual::Upright || term.name == "upright"; }

std::string phraseOf(const Task& task, const Term& term, const Verdict& verdict) {
  if (std::isnan(verdict.error)) return term.name + " is never judged";
  const std::string error = amountOf(task, term, verdict.error);
  if (term.isConstraint())
    return verdict.met() ? term.name + " holds" : fmt::format("breaks {} by {}", term.name, error);
  // A robot may keep the speed and veer, so the figures alone may not show a miss.
  if (verdict.speeds) return speedsOf(*verdict.speeds) + (verdict.met() ? "" : ", misses " + term.name);
  if (isAboutTilt(term)) return verdict.met() ? "upright" : "tilts by " + error;
  const std::string allowed =
      verdict.met() ? "" : fmt::format(" ({} allowed)", amountOf(task, term, verdict.asked.within));
  if (term.residual == Residual::Position && term.scale.empty())
    return fmt::format("{} {} from its target{}", frameName(*task.model, term.frame), error, allowed);
  return fmt::format("{} {} {}{}", term.name, verdict.met() ? "within" : "off by", error, allowed);
}

}  // namespace

std::string plainUnit(const Task& task, const Term& term) {
  const bool speed = term.residual == Residual::JointSpeed;
  if (!speed && term.residual != Residual::JointPosition) return unitOf(task, term);
  bool turns = false, slides = false;
  for (const int joint : term.joints) {
    const JointType type = task.model->joints[joint].type;
    turns |= type != JointType::Slide;
    slides |= type == JointType::Slide || type == JointType::Free;
  }
  return turns && slides ? unitOf(task, term) : std::string(turns ? "rad" : "m") + (speed ? "/s" : "");
}

std::string amountOf(const Task& task, const Term& term, double value) {
  std::string unit = plainUnit(task, term);
  if (unit == "m" && std::abs(value) < 0.1) {
    value *= 1000;
    unit = "mm";
  }
  const int digits = std::abs(value) < 10 ? 2 : std::abs(value) < 999 ? 3 : 6;
  const std::string figure = fmt::format("{:.{}g}", value, digits);
  return unit.empty() ? figure : figure + " " + unit;
}

std::string speedsOf(const Speeds& speeds) {
  return fmt::format("{:.2f} of {:.3g} m/s", speeds.reached, speeds.asked);
}

std::string headline(const Task& task, const std::vector<Verdict>& verdicts, const Trials* trials) {
  std::vector<std::string> phrases, told;
  for (const Verdict& verdict : verdicts) {
    const Term& term = *std::ranges::find(task.terms, verdict.asked.term, &Term::name);
    // A term with several outcomes is told once, by one that it misses if there is one.
    const bool misses = std::ranges::any_of(
        verdicts, [&](const Verdict& it) { return it.asked.term == term.name && !it.met(); });
    const bool matters = misses ? !verdict.met() : &verdict == &verdicts.front() || isAboutTilt(term);
    if (!matters || std::ranges::count(told, term.name) > 0) continue;
    told.push_back(term.name);
    phrases.push_back(phraseOf(task, term, verdict));
  }
  if (trials != nullptr && !verdicts.empty() && missedCount(verdicts) == 0)
    phrases.push_back(fmt::format("holds in {} of {} trials", trials->metCount(), trials->all.size()));
  return fmt::format("{}", fmt::join(phrases, ", "));
}

}  // namespace kinegraph

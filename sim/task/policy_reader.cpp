#include "sim/task/policy_reader.hpp"

#include "sim/task/anatomy.hpp"
#include "sim/task/observations.hpp"
#include "sim/task/task_file.hpp"
#include "sim/task/term_reader.hpp"

namespace kinegraph {
namespace {

void readWidths(const Section& section, const std::string& key, std::vector<int>& widths) {
  if (!section.has(key)) return;
  const std::vector<double> numbers = section.numbers(key, kNone, {16, 1024, "widths from 16 to 1024"});
  widths.assign(numbers.begin(), numbers.end());
  if (widths.size() > 6 || !std::ranges::equal(widths, numbers))
    section.fail(key, "takes up to six whole numbers");
}

PolicySettings readSettings(const Section& section) {
  section.allow({"learner", "actor", "critic", "window", "episode", "discount", "rate", "noise", "clip",
                 "divergence", "epochs", "spread", "push", "speeds", "observes_place", "mirror", "course"},
                "[policy]");
  PolicySettings settings;
  settings.learner = section.choice("learner", kLearnerNames, settings.learner);
  readWidths(section, "actor", settings.actor);
  readWidths(section, "critic", settings.critic);
  section.read("window", {1e-6, 60, "up to 60 seconds"}, settings.window);
  section.read("episode", {1e-6, 3600, "up to 3600 seconds"}, settings.episode);
  section.read("discount", {0.5, 0.9999, "a number from 0.5 to 0.9999"}, settings.discount);
  section.read("rate", kPositive, settings.rate);
  section.read("noise", kNotNegative, settings.noise);
  section.read("clip", kPositive, settings.clip);
  if (settings.learner == Learner::Ppo && settings.noise == 0)
    section.fail("noise", "must be above 0 for PPO, which learns from nothing else");
  section.read("divergence", kPositive, settings.divergence);
  settings.epochs = static_cast<int>(section.integer("epochs", 1, 32).value_or(settings.epochs));
  section.read("spread", kNotNegative, settings.spread);
  section.read("push", kNotNegative, settings.push);
  if (section.has("speeds")) settings.speeds = section.numbers("speeds", 2);
  if (!std::ranges::is_sorted(settings.speeds)) section.fail("speeds", "takes the slowest first");
  if (section.has("observes_place")) settings.observesPlace = section.flag("observes_place");
  settings.mirror = section.flag("mirror");
  if (section.has("course")) settings.course = section.rows("course", 3);
  return settings;
}

Commands readCommands(const Section& section) {
  section.allow({"low", "high", "every", "still", "times", "values"}, "[command]");
  Commands commands;
  std::ranges::copy(section.numbers("low", 3), commands.low.begin());
  std::ranges::copy(section.numbers("high", 3), commands.high.begin());
  if (!std::ranges::equal(commands.low, commands.high, std::less_equal()))
    section.fail("high", "must be no less than 'low' in each of its three numbers");
  section.read("every", kPositive, commands.every);
  section.read("still", {0, 1, "a share from 0 to 1"}, commands.still);
  if (section.has("times")) {
    commands.script.times = readTimes(section);
    commands.script.values = section.table("values", commands.script.times.size(), 3);
  } else if (section.has("values")) {
    commands.script.values = section.numbers("values", 3);
  }
  return commands;
}

Observation readObservation(const Section& section, const Task& task) {
  section.allow({"name", "sensor", "expression", "noise", "history", "critic_only"}, "[[observation]]");
  Observation observation{.criticOnly = section.flag("critic_only")};
  if (section.has("sensor") && section.has("expression"))
    section.fail("expression", "does not go with 'sensor'");
  if (section.has("sensor")) {
    const std::vector<std::string> names = namesOf(task.model->sensors);
    observation.sensor = names[findName(names, section.text("sensor"), "sensor", section.where("sensor"))];
  }
  if (section.has("expression"))
    observation.expression = readExpression(section, "expression", task, ExpressionKind::Numbers)->text;
  observation.name = section.text(section.has("sensor") && !section.has("name") ? "sensor" : "name");
  if (!section.has("sensor") && !section.has("expression")) {
    observation.name = kStandardObservationNames[section.choice("name", kStandardObservationNames, 0)];
  } else if (standardOf(observation)) {
    section.fail("name",
                 "is that of a standard observation, which a robot would measure in this one's place");
  }
  // An exported policy lists the names between commas.
  if (observation.name.empty() || observation.name.find(',') != std::string::npos)
    section.fail("name", "must not be empty or hold a comma");
  section.read("noise", kNotNegative, observation.noise);
  observation.history = static_cast<int>(section.integer("history", 1, kLongestHistory).value_or(1));
  if (observation.criticOnly && (observation.noise != 0 || observation.history != 1))
    section.fail("critic_only", "goes with no noise and no history: the critic sees the present as it is");
  if (const auto reason = whyUnobservable(task, observation)) throw InputError(section.where(), *reason);
  return observation;
}

}  // namespace

void readPolicy(const Section& top, Task& task) {
  task.policy = readSettings(top.section("policy"));
  const std::vector<int> roots = Anatomy(*task.model).rootJoints;
  if (!task.policy.course.empty() && (roots.empty() || task.model->joints[roots[0]].type != JointType::Free))
    top.section("policy").fail("course", "needs a robot whose root has a free joint");
  if (!top.has("command")) return;
  task.commands = readCommands(top.section("command"));
  if (!task.policy.speeds.empty()) top.section("policy").fail("speeds", "does not go with a [command]");
}

void readObservations(const Section& top, Task& task) {
  for (const Section& section : top.sections("observation")) {
    Observation observation = readObservation(section, task);
    if (std::ranges::count(task.observations, observation.name, &Observation::name) > 0)
      section.fail("name", "is that of an earlier observation too");
    task.observations.push_back(std::move(observation));
  }
  std::ranges::stable_partition(task.observations, std::logical_not(), &Observation::criticOnly);
  if (task.observations.empty()) return;
  if (task.observations[0].criticOnly)
    throw InputError(top.where("observation"),
                     "every observation is 'critic_only', so the policy sees nothing");
  if (!task.policy.speeds.empty())
    top.section("policy").fail("speeds", "does not go with [[observation]]; a [command] does");
}

}  // namespace kinegraph

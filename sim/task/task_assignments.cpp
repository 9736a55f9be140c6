// `--set KEY=VALUE`: the task is written as TOML, changed there, and read again.
#include <sstream>

#include "sim/task/anatomy.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"
#include "sim/task/task_file.hpp"
#include "sim/task/task_reader.hpp"

namespace kinegraph {
namespace {

/// The table that holds the last key of a dotted path, which is left in `key`.
toml::table& ownerOf(toml::table& top, const Task& task, std::string& key) {
  const size_t first = key.find('.'), last = key.rfind('.');
  if (first == std::string::npos) return top;
  const std::string head = key.substr(0, first), name = key.substr(first + 1, last - first - 1);
  key.erase(0, last + 1);
  findName({"start", "actions", "mocap", "optimizer", "uncertainty", "guess", "policy", "command", "stage",
            "term", "constraint", "observation"},
           head, "table", {});
  if (head == "mocap") {
    if (first == last) throw InputError("expected mocap.BODY.KEY, or mocap={body=...} for a new one");
    std::vector<std::string> bodies;
    bodies.reserve(task.mocap.size());
    for (const MocapMotion& motion : task.mocap) bodies.push_back(namesOf(task.model->bodies)[motion.body]);
    return *top[head][findName(bodies, name, "moving mocap body", {})].as_table();
  }
  const bool named = head == "term" || head == "constraint" || head == "stage" || head == "observation";
  if (named == (first == last)) throw InputError("expected KEY, TABLE.KEY or term.NAME.KEY");
  if (!named) return *top.insert(head, toml::table{}).first->second.as_table();  // unless it is there
  std::vector<std::string> names;
  for (const Section& section : Section(top, {}).sections(head)) names.push_back(section.text("name"));
  return *top[head][findName(names, name, head, {})].as_table();
}

/// Numbers as a command line takes them and TOML does not: ".5", or "1,2,3". Empty if the text is more than
/// that.
toml::array looseNumbers(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
  std::istringstream words(text);
  toml::array numbers;
  for (double number = 0; words >> number;) numbers.push_back(number);
  return words.eof() ? numbers : toml::array{};
}

/// `top` is the task with other actuators, for which its terms' numbers are not yet fit.
Task withOtherActuators(toml::table& top, const Task& task) {
  for (const char* key : {"term", "constraint", "outcome", "stage", "guess", "observation"}) top.erase(key);
  top.insert("term", toml::array{toml::table{{"residual", "effort"}}});
  Task changed = readTask(top, {}, task);
  changed.terms = task.terms;
  changed.outcomes = task.outcomes;
  changed.stages = task.stages;
  changed.guess = task.guess;
  changed.guessedPositions = task.guessedPositions;
  changed.observations = task.observations;
  fitTermsToActions(changed, task.actionSpace.actions);
  checkTask(changed);
  return changed;
}

Task assign(const Task& task, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw InputError("expected KEY=VALUE");
  std::string key = assignment.substr(0, equals);
  const std::string text = assignment.substr(equals + 1);
  toml::table top = parseToml(formatTask(task), {}), value;
  toml::table& owner = ownerOf(top, task, key);
  if (key == "model" || key == "floating")
    throw InputError("the model cannot be changed here; edit the task file");
  // A formula may look like a number or a list.
  const bool formula =
      key == "expression" || key == "while" || (key == "until" && assignment.starts_with("stage."));
  try {
    value = parseToml("value = " + text, {});
    if (formula && !value["value"].is_string()) value.insert_or_assign("value", text);
  } catch (const InputError&) {
    const toml::array numbers = formula ? toml::array{} : looseNumbers(text);
    if (numbers.empty()) value.insert("value", text);  // a word needs no quotes
    if (numbers.size() == 1) value.insert("value", numbers[0]);
    if (numbers.size() > 1) value.insert("value", numbers);
  }
  // The task was written out in numbers, which would override a keyframe.
  if (key == "keyframe" || key == "reference") {
    for (const char* replaced : {"target", "times", "qpos", "qvel", "act", "mocap_pos", "mocap_quat"})
      owner.erase(replaced);
  }
  if (key == "action") {
    for (const char* replaced : {"times", "pos", "quat", "turn_speed"}) owner.erase(replaced);
  }
  if (key == "within") {
    for (const char* replaced : {"low", "high"}) owner.erase(replaced);
  }
  if (key == "friction") owner.erase("frictions");
  if (key == "frictions") owner.erase("friction");
  if (key == "values") owner.erase("times");
  if (key == "file") owner.clear();
  if (key == "actuators" || key == "servo") {
    const bool servos = owner.contains("stiffness");
    for (const char* replaced : {"low", "high", "scale", "stiffness", "damping"}) owner.erase(replaced);
    if (servos || key == "servo") owner.erase("rest");
    owner.insert("servo", servos);
    owner.insert_or_assign(key, value["value"]);
    return withOtherActuators(top, task);
  }
  if (&owner == &top &&
      (key == "term" || key == "constraint" || key == "stage" || key == "outcome" || key == "mocap" ||
       key == "observation") &&
      value["value"].is_table()) {
    top.insert(key, toml::array{});  // unless it is there
    top[key].as_array()->push_back(*value["value"].as_table());
  } else {
    owner.insert_or_assign(key, value["value"]);
  }
  if (!assignment.starts_with("mocap.") && !assignment.starts_with("mocap=")) return readTask(top, {}, task);
  // Terms about the actions gain and lose columns with the bodies.
  Task moved = task;
  setMocapMotions(moved, readMocapMotions(Section(top, {}), task));
  return readTask(parseToml(formatTask(moved), {}), {}, task);
}

}  // namespace

Task withAssignments(const Task& task, const std::vector<std::string>& assignments) {
  Task changed = task;
  for (const std::string& assignment : assignments) {
    try {
      changed = assign(changed, assignment);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--set {}: {}", assignment, error.what()));
    }
  }
  return changed;
}

}  // namespace kinegraph

#include "sim/task/reference_label.hpp"

#include <algorithm>
#include <array>

#include "sim/base/spelling.hpp"

namespace kinegraph {
namespace {

constexpr std::ptrdiff_t kMostNameWords = 16;

enum class Order { Any, Position, Speed };

struct Meaning {
  std::string_view words;
  Order order = Order::Any;
  unsigned kinds = kAnyKind, axisKinds = kAnyKind;
  char axis = 0;
};

constexpr auto kMeanings = std::to_array<Meaning>({
    {" joint joints jnt target desired des ref reference goal setpoint measured meas actual value values val "
     "data"
     " field pose state states traj trajectory world global coord coordinate in of the / "},
    {" qpos ", Order::Position},
    {" pos position positions p loc location displacement ", Order::Position, kAnyKind, kLinear},
    {" q ", Order::Position, kAnyKind, kQuaternion},
    {" quat quaternion ", Order::Position, kQuaternion, kQuaternion},
    {" rot rotation orientation ori ", Order::Position, kAngular | kQuaternion, kQuaternion},
    {" angle angles theta θ ", Order::Position, kAngular, kAngular},
    {" ang angular r ", Order::Any, kAngular, kAngular},
    {" lin linear trans translation ", Order::Any, kLinear, kLinear},
    {" vel velocity velocities qvel speed speeds spd rate dot dq qd qdot twist ", Order::Speed},
    {" v linvel ", Order::Speed, kAnyKind, kLinear},
    {" omega ω angvel gyro ", Order::Speed, kAngular, kAngular},
    {" x ", Order::Any, kAnyKind, kAnyKind, 'x'},
    {" y ", Order::Any, kAnyKind, kAnyKind, 'y'},
    {" z ", Order::Any, kAnyKind, kAnyKind, 'z'},
    {" w ", Order::Any, kAnyKind, kQuaternion, 'w'},
    {" height altitude ", Order::Position, kLinear, kLinear, 'z'},
    {" roll ", Order::Any, kAngular, kAngular, 'x'},
    {" pitch ", Order::Any, kAngular, kAngular, 'y'},
    {" yaw heading ", Order::Any, kAngular, kAngular, 'z'},
});

constexpr std::string_view kOtherQuantities =
    " ctrl control cmd command act sensor torque torques tau effort force forces moment acc accel "
    "acceleration"
    " qacc ddq qdd ddot jerk err error std var cov covariance current voltage power temp temperature max ";

const Meaning* meaningOf(const std::string& word) {
  const auto* found =
      std::ranges::find_if(kMeanings, [&](const Meaning& it) { return isAmong(word, it.words); });
  return found == kMeanings.end() ? nullptr : found;
}

bool isDigits(const std::string& word) {
  return !word.empty() && word.size() < 7 && word.find_first_not_of("0123456789") == std::string::npos;
}

/// Keeps the gap between numbers, so that "j1.2" is not "j12".
std::string keyOf(std::span<const HeadingWord> words) {
  std::string key;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0 && isDigits(words[i].text) && isDigits(words[i - 1].text)) key += '.';
    if (words[i].text != "/") key += words[i].text;
  }
  return key;
}

bool isAxis(const std::string& word) { return isAmong(word, " x y z w "); }

/// The words that run together in "qx", "wx", "xdot" or "xmm"; or none.
std::vector<std::string> partsOf(const std::string& word) {
  static const std::map<std::string, std::string> kLetters{
      {"t", "translation"}, {"w", "omega"}, {"a", "acceleration"}, {"f", "force"}};
  const std::string stem = word.substr(0, word.size() - 1), last = word.substr(stem.size());
  if (isAxis(last) && kLetters.contains(stem)) return {kLetters.at(stem), last};
  if (isAxis(last) && meaningOf(stem) != nullptr && meaningOf(stem)->axis == 0) return {stem, last};
  const std::string first = word.substr(0, 1), rest = word.substr(1);
  if (isAxis(first) && isAmong(rest, " pos vel dot m cm mm ")) return {first, rest};
  return {};
}

Words withAxesApart(const Words& words) {
  Words apart;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::vector<std::string> parts = partsOf(words[i].text);
    if (words[i].text == "w" && i + 1 < words.size() && isAxis(words[i + 1].text)) {
      apart.push_back({"omega"});
    } else if (parts.empty() || words[i].bracketed) {
      apart.push_back(words[i]);
    } else {
      for (const std::string& part : parts) apart.push_back({part});
    }
  }
  return apart;
}

void addMeaning(const HeadingWord& word, ColumnLabel& label) {
  const Meaning* meaning = meaningOf(word.text);
  const bool secondAxis = meaning != nullptr && meaning->axis != 0 && label.axis != 0;
  if (meaning != nullptr && !secondAxis) {
    label.position |= meaning->order == Order::Position;
    label.speed |= meaning->order == Order::Speed;
    label.kinds &= meaning->kinds;
    label.axisKinds &= meaning->axisKinds;
    if (meaning->axis != 0) label.axis = meaning->axis;
  } else if (secondAxis || isAmong(word.text, kOtherQuantities)) {
    label.otherQuantity = word.text;
  } else if (isDigits(word.text)) {
    label.index = std::stoi(word.text);
  } else {
    label.unknown.push_back(word);
  }
}

/// From the words before and after the name.
ColumnLabel describe(Words before, Words after) {
  before = withAxesApart(before);
  after = withAxesApart(after);
  ColumnLabel label;
  label.unit = takeUnit(after);
  if (!label.unit) label.unit = takeUnit(before);
  for (const HeadingWord& word : before) addMeaning(word, label);
  const size_t leading = label.unknown.size();
  for (const HeadingWord& word : after) addMeaning(word, label);
  label.scoped = label.unknown.size() == leading;
  return label;
}

}  // namespace

LabelReader::LabelReader(std::vector<std::string> names) : names_(std::move(names)) {
  std::map<std::string, std::vector<int>> shortened;  // "knee" for "knee_joint"
  for (int subject = 0; subject < std::ssize(names_); ++subject) {
    byName_[names_[subject]] = subject;
    if (names_[subject].starts_with('#')) continue;  // it has only a number
    Words words = wordsOf(names_[subject]);
    byKey_[keyOf(words)].push_back(subject);
    std::erase_if(words, [](const HeadingWord& word) { return isAmong(word.text, " joint jnt "); });
    if (const std::string key = keyOf(words); key.size() > 2) shortened[key].push_back(subject);
  }
  byKey_.merge(shortened);
  byKey_.erase("");
}

std::optional<ColumnLabel> LabelReader::readVerbatim(const std::string& heading) const {
  const bool position = heading.starts_with("qpos."), speed = heading.starts_with("qvel.");
  ColumnLabel label{.verbatim = position || speed, .position = position, .speed = speed};
  std::string name = heading.substr(label.verbatim ? std::string_view("qpos.").size() : 0);
  const size_t dot = name.rfind('.');
  if (label.verbatim && !byName_.contains(name) && dot != std::string::npos &&
      isDigits(name.substr(dot + 1))) {
    label.index = std::stoi(name.substr(dot + 1));
    name.resize(dot);
  }
  if (!byName_.contains(name)) return std::nullopt;
  label.subject = byName_.at(name);
  return label;
}

void LabelReader::chooseSubject(const std::string& heading, const std::vector<int>& subjects,
                                ColumnLabel& label) const {
  const auto spelled = [&](int subject) { return heading.find(names_[subject]) != std::string::npos; };
  label.unclear = subjects.size() > 1 && std::ranges::count_if(subjects, spelled) != 1;
  label.subject =
      subjects.size() == 1 || label.unclear ? subjects[0] : *std::ranges::find_if(subjects, spelled);
}

/// "kneedeg" is knee and deg, if knee is a name.
Words LabelReader::wordsAroundNames(const std::string& heading) const {
  Words words;
  for (const HeadingWord& word : wordsOf(heading)) {
    words.push_back(word);
    for (const std::string suffix : {"deg", "rad", "mm", "cm", "rpm", "pos", "vel", "angle", "x", "y", "z"}) {
      if (!word.text.ends_with(suffix)) continue;
      const std::string stem = word.text.substr(0, word.text.size() - suffix.size());
      if (stem.size() < 2 || !byKey_.contains(stem)) continue;
      words.back().text = stem;
      words.push_back({suffix});
    }
  }
  return words;
}

ColumnLabel LabelReader::read(const std::string& heading) const {
  if (const std::optional<ColumnLabel> verbatim = readVerbatim(heading)) return *verbatim;
  const Words words = wordsAroundNames(heading);
  // A lone "m" or "h" is more likely a variable than a unit.
  if (words.size() == 1 && isAmong(words[0].text, " m s h ") && !words[0].bracketed &&
      !byKey_.contains(words[0].text))
    return {.unknown = words};
  // Of the names in a heading, the one that leaves the least unexplained counts, and then the longest.
  ColumnLabel best = describe({}, words);
  std::ptrdiff_t longest = 0;
  for (auto first = words.begin(); first != words.end(); ++first) {
    for (std::ptrdiff_t length = 1; length <= std::min(kMostNameWords, words.end() - first); ++length) {
      const auto end = first + length;
      const auto found = byKey_.find(keyOf({first, end}));
      if (found == byKey_.end()) continue;
      ColumnLabel label = describe({words.begin(), first}, {end, words.end()});
      if (longest > 0 && std::pair(label.unknown.size(), -length) >= std::pair(best.unknown.size(), -longest))
        continue;
      chooseSubject(heading, found->second, label);
      label.scoped &= heading.find_first_of("/:.") != std::string::npos;
      best = std::move(label);
      longest = length;
    }
  }
  return best;
}

bool LabelReader::resembles(const std::string& heading, int subject) const {
  constexpr size_t kShortest = 3;
  const std::string given = keyOf(describe({}, wordsOf(heading)).unknown),
                    name = keyOf(wordsOf(names_[subject]));
  return std::min(given.size(), name.size()) >= kShortest &&
         (given.find(name) != std::string::npos || name.find(given) != std::string::npos ||
          !didYouMean(given, {name}).empty());
}

}  // namespace kinegraph

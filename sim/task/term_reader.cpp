#include "sim/task/term_reader.hpp"

#include <algorithm>
#include <numeric>

#include "sim/base/extension.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/reference.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

/// Seconds: a loop's speeds count as the way that they go in this time.
constexpr double kLoopLookahead = 0.1;

class TermReader {
 public:
  TermReader(const Task& task, fs::path folder)
      : task_(task),
        model_(*task.model),
        folder_(std::move(folder)),
        atStart_(withMocapAt(task.model, firstMocapPoses(task))),
        robot_(*atStart_),
        anatomy_(model_) {}

  fs::path referenceFile(const Section& section) const {
    return pathFrom(folder_, section.text("reference"));
  }

  Term read(const Section& section, bool constraint) {
    std::vector<std::string> residuals;
    residuals.reserve(kResiduals.size());
    for (const ResidualInfo& info : kResiduals) residuals.emplace_back(info.name);
    const bool formula = section.has("expression") && !section.has("residual");
    Term term{.residual =
                  formula ? Residual::Expression : section.choice("residual", residuals, Residual::Position)};
    std::vector<std::string> keys = keysOf(term.residual);
    keys.insert(keys.end(), {"name", "residual", "weight", "scale", "from", "until", "stage"});
    if (constraint) keys.insert(keys.end(), {"low", "high", "within", "margin", "final"});
    if (!constraint) keys.insert(keys.end(), {"norm", "softness", "limit"});
    const std::string kind = constraint ? "constraint" : "term";
    section.allow(keys, section.has("residual") ? section.text("residual") + " " + kind : kind);
    term.name = formula ? "expression" : section.text("residual");
    if (term.residual == Residual::Loop && !constraint)
      section.fail("residual", "\"loop\" goes in a [[constraint]]");
    section.read("limit", kPositive, term.limit);
    if (section.has("name")) term.name = section.text("name");
    term.norm = constraint ? Norm::Bounds : section.choice("norm", kNormNames, term.norm);
    section.read("softness", kPositive, term.softness);
    section.read("weight", constraint ? kPositive : kNotNegative, term.weight);
    section.read("ramp", kNotNegative, term.ramp);
    term.span = readSpan(section);
    term.span.final = section.flag("final") || term.residual == Residual::Loop;
    if (term.span.final && (section.has("from") || section.has("until")))
      section.fail(section.has("from") ? "from" : "until",
                   "does not go with a constraint on the final state");
    if (section.has("stage")) term.stages = findAll(section, "stage", namesOf(task_.stages), "stage");
    if (section.has("stage") && section.has("limit"))
      section.fail("limit", "does not go with 'stage'; a constraint does");
    readSubject(section, term);
    if (const auto reason = whyBlindToMocap(task_, term)) throw InputError(section.where(), *reason);
    if (section.has("scale")) term.scale = section.numbers("scale", rowCount(task_, term));
    if (constraint) readBounds(section, term);
    term.target = readTarget(section, term);
    if (hasZeroQuaternion(task_, term)) section.fail("target", "holds a quaternion of length zero");
    for (const int column : quaternionColumns(task_, term)) alignQuaternions(term.target, column);
    return term;
  }

 private:
  FrameId frame(const Section& section, const std::string& key) const {
    return findFrame(model_, section.text(key), section.where(key));
  }

  void readSubject(const Section& section, Term& term) {
    const Subject subject = infoOf(term.residual).subject;
    if (subject == Subject::Actions) return;
    if (subject == Subject::Sensor) return readSensor(section, term);
    if (subject == Subject::Expression) {
      term.expression = readExpression(section, "expression", task_, ExpressionKind::Numbers);
      if (section.has("unit")) term.unit = section.text("unit");
      return;
    }
    if (term.residual == Residual::Loop) return readLoop(section, term);
    if (subject == Subject::Joints) {
      term.joints = section.has("joints") ? findAll(section, "joints", namesOf(model_.joints), "joint")
                                          : anatomy_.postureJoints;
      if (term.joints.empty()) section.fail("joints", "is missing, and the robot has none but its root's");
      term.wrap = section.flag("wrap");
      return;
    }
    if (term.residual != Residual::Gait)
      term.frame = section.has("frame") ? frame(section, "frame") : anatomy_.rootFrame();
    if (section.has("relative_to")) term.relativeTo = frame(section, "relative_to");
    if (term.residual == Residual::Upright || term.residual == Residual::Heading) readAxis(section, term);
    if (subject == Subject::Feet) readFeet(section, term);
  }

  void readSensor(const Section& section, Term& term) const {
    if (!section.has("sensor")) section.fail("sensor", "is missing");
    term.sensor =
        findName(namesOf(model_.sensors), section.text("sensor"), "sensor", section.where("sensor"));
    if (const auto reason = whyUnreadable(model_.sensors[term.sensor])) section.fail("sensor", *reason);
  }

  /// The root may be anywhere on the ground, and a wheel any number of turns on.
  void readLoop(const Section& section, Term& term) const {
    term.period = section.number("period", kPositive);
    term.wrap = true;
    term.joints = anatomy_.rootJoints;
    std::ranges::copy(anatomy_.postureJoints, std::back_inserter(term.joints));
    if (section.has("joints")) term.joints = findAll(section, "joints", namesOf(model_.joints), "joint");
    for (const int index : term.joints) {
      const Joint& joint = model_.joints[index];
      const bool carries = std::ranges::count(anatomy_.rootJoints, index) > 0;
      for (int i = 0; i < dofCount(joint.type); ++i) {
        const bool travels = joint.type == JointType::Free
                                 ? i < 2
                                 : joint.type == JointType::Slide && std::abs(joint.axis.z) < 0.5;
        term.scale.push_back(carries && travels ? 0 : 1);
      }
    }
    term.scale.resize(2 * term.scale.size(), kLoopLookahead);
  }

  void readBounds(const Section& section, Term& term) const {
    const int rows = rowCount(task_, term);
    if (section.has("within") == (section.has("low") || section.has("high")))
      throw InputError(section.where(), "a constraint takes 'low', 'high' or both; or else 'within'");
    term.low.assign(rows, -kInfinity<double>);
    term.high.assign(rows, kInfinity<double>);
    if (section.has("low")) term.low = section.numbers("low", rows, kLimit);
    if (section.has("high")) term.high = section.numbers("high", rows, kLimit);
    if (section.has("within")) {
      term.high = section.numbers("within", rows, {1e-12, kInfinity<double>, "a number above 0, or inf"});
      std::ranges::transform(term.high, term.low.begin(), std::negate());
    }
    if (!std::ranges::equal(term.low, term.high, std::less()))
      section.fail(section.has("high") ? "high" : "low",
                   "must leave room between 'low' and 'high' in every row");
    if (section.has("margin")) term.margin = section.number("margin", kPositive);
  }

  void readAxis(const Section& section, Term& term) {
    robot_.place(model_.qpos0);
    term.axis =
        robot_.pose(term.frame).quat.inverse() * Vec3d::unit(term.residual == Residual::Upright ? 2 : 0);
    if (section.has("axis")) term.axis = Vec3d::load(section.numbers("axis", 3).data());
    if (norm(term.axis) < 1e-6) section.fail("axis", "must not be zero");
  }

  void readFeet(const Section& section, Term& term) const {
    for (const std::string& name : section.texts("feet"))
      term.feet.push_back(findFrame(model_, name, section.where("feet")));
    section.read("lookahead", kNotNegative, term.lookahead);
    if (term.residual != Residual::Gait) return;
    section.read("period", kPositive, term.gait.period);
    section.read("lift", kNotNegative, term.gait.lift);
    section.read("stance", {0, 0.99, "a share from 0 to 0.99"}, term.gait.stance);
    term.gait.phases = section.numbers("phases", static_cast<int>(term.feet.size()));
  }

  Track readTarget(const Section& section, const Term& term) {
    const int width = targetWidth(task_, term);
    if (section.has("target") + section.has("keyframe") + section.has("reference") > 1) {
      throw InputError(section.where(), "a term takes only one of 'target', 'keyframe' and 'reference'");
    }
    if (section.has("array") && !section.has("reference")) section.fail("array", "goes with 'reference'");
    Track track;
    if (section.has("times")) {
      if (!section.has("target") && !section.has("keyframe"))
        section.fail("times", "goes with 'target' or 'keyframe'");
      track.times = readTimes(section);
    }
    if (section.has("reference")) return readReferenceOf(section, term);
    if (section.has("target")) {
      track.values = section.has("times") ? section.table("target", track.times.size(), width)
                                          : section.numbers("target", width);
    } else if (section.has("keyframe")) {
      const std::vector<std::string> names = section.texts("keyframe");
      if (names.size() != track.times.size())
        section.fail("keyframe", "needs one name for each entry of 'times'");
      for (const std::string& name : names) {
        const Keyframe keyframe = findKeyframe(model_, name, section.where("keyframe"));
        const std::shared_ptr<const Model> posed = withMocapAt(atStart_, keyframe.mocap);
        std::optional<HostRobot> moved;
        if (posed != atStart_) moved.emplace(*posed);
        for (const double value : valueIn(term, moved ? *moved : robot_, keyframe.qpos))
          track.values.push_back(value);
      }
    } else {
      // Bounds are on the value itself, where that is no rotation.
      const bool bounded = section.has("low") || section.has("high");
      track.values = (term.relativeTo || bounded) && quaternionColumns(task_, term).empty()
                         ? std::vector<double>(width)
                         : valueIn(term, robot_, task_.start.qpos);
    }
    return track;
  }

  /// The target that a robot at rest in a pose meets.
  std::vector<double> valueIn(const Term& term, HostRobot& robot, const std::vector<double>& qpos) const {
    robot.place(qpos);
    const Posed pose = robot.pose(term.frame), base = robot.pose(term.relativeTo.value_or(FrameId{}));
    const Vec3d place =
        term.residual == Residual::CentreOfMass ? robot.centreOfMass(term.frame) : pose.pos - base.pos;
    const Quatd turn = base.quat.inverse() * pose.quat;
    std::vector<double> values(targetWidth(task_, term));
    if (term.residual == Residual::Position || term.residual == Residual::CentreOfMass)
      place.store(values.data());
    if (term.residual == Residual::Height) values = {place.z};
    if (term.residual == Residual::Orientation) turn.store(values.data());
    if (term.residual == Residual::Heading) values = {std::atan2((turn * term.axis).y, (turn * term.axis).x)};
    if (term.residual == Residual::JointPosition) values = positionsOf(model_, term.joints, qpos);
    for (size_t foot = 0; term.residual == Residual::Gait && foot < values.size(); ++foot) {
      values[foot] = robot.pose(term.feet[foot]).pos.z;
    }
    return values;
  }

  Track readReferenceOf(const Section& section, const Term& term) {
    const fs::path file = referenceFile(section);
    if (std::error_code ignored; !fs::exists(file, ignored))
      section.fail("reference", "names no file: " + file.string());
    if (section.has("array") && !hasExtension(file, {".npz"}))
      section.fail("array", "goes with an .npz file");
    return readReference(file, section.has("array") ? section.text("array") : "", task_, term,
                         valueIn(term, robot_, task_.start.qpos));
  }

  const Task& task_;
  const Model& model_;
  fs::path folder_;
  std::shared_ptr<const Model> atStart_;
  HostRobot robot_;
  Anatomy anatomy_;
};

}  // namespace

std::string pathFrom(const fs::path& folder, std::string path) {
  std::ranges::replace(path, '\\', '/');
  return isBundled(path) ? path : (folder / path).lexically_normal().string();
}

std::vector<int> findAll(const Section& section, const std::string& key,
                         const std::vector<std::string>& names, const std::string& kind) {
  std::vector<int> found;
  for (const std::string& name : section.texts(key)) {
    const int index = findName(names, name, kind, section.where(key));
    if (std::ranges::count(found, index) > 0) section.fail(key, fmt::format("names '{}' twice", name));
    found.push_back(index);
  }
  return found;
}

Span readSpan(const Section& section) {
  Span span;
  section.read("from", kFinite, span.from);
  section.read("until", kLimit, span.until);
  if (span.until < span.from) section.fail("until", "is before 'from'");
  return span;
}

std::vector<double> readTimes(const Section& section) {
  std::vector<double> times = section.numbers("times", kNone);
  if (times.empty() || std::ranges::adjacent_find(times, std::greater_equal()) != times.end())
    section.fail("times", "must rise");
  return times;
}

SharedExpression readExpression(const Section& section, const std::string& key, const Task& task,
                                ExpressionKind kind) {
  try {
    return compileExpression(section.text(key), task, kind);
  } catch (const ExpressionError& error) {
    section.failInText(key, error.offset(), error.what());
  }
}

std::vector<Section> termSections(const Section& top) {
  std::vector<Section> sections = top.sections("term");
  std::ranges::copy(top.sections("constraint"), std::back_inserter(sections));
  return sections;
}

void readTerms(const Section& top, const fs::path& folder, Task& task) {
  TermReader reader(task, folder);
  const size_t costs = top.sections("term").size();
  for (const Section& section : termSections(top)) {
    Term term = reader.read(section, task.terms.size() >= costs);
    if (std::ranges::count(task.terms, term.name, &Term::name) > 0)
      section.fail("name", fmt::format("must set this term apart from the other one called '{}'", term.name));
    task.terms.push_back(std::move(term));
    if (section.has("reference")) task.referenceFiles.push_back(reader.referenceFile(section));
  }
}

}  // namespace kinegraph

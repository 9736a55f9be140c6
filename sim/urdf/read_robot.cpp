#include "sim/urdf/read_robot.hpp"

#include <fmt/format.h>

#include <map>

#include "sim/base/limits.hpp"
#include "sim/base/spelling.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/urdf/read_links.hpp"
#include "sim/urdf/syntax.hpp"

namespace kinegraph::urdf {
namespace {

/// In MJCF a link is nested in its parent, within <mujoco> and <worldbody>, and holds geoms.
constexpr int kMostLinksInChain = mjcf::kMostNesting - 4;

JointKind readKind(const Node& node) {
  static const std::vector<std::string> kNames{"fixed",     "revolute", "continuous",
                                               "prismatic", "planar",   "floating"};
  const std::string& name = requiredText(node, "type");
  const auto found = std::ranges::find(kNames, name);
  if (found != kNames.end()) return static_cast<JointKind>(found - kNames.begin());
  node.failAt("type",
              fmt::format("type {} is not fixed, revolute, continuous, prismatic, planar or floating{}",
                          inQuotes(name), didYouMean(name, kNames)));
}

void readLimit(const Node& node, Joint& joint, Warnings& warnings) {
  const Node* limit = optionalChild(node, "limit");
  if (limit == nullptr && joint.bounded())
    node.fail("<limit> is missing; a joint that turns without end has the type 'continuous'");
  if (limit == nullptr) return;
  // Some exporters write -1 for no limit.
  joint.effort = std::max(0.0, readNumber(*limit, "effort", 0));
  if (!joint.bounded()) return;
  joint.lower = readNumber(*limit, "lower", 0);
  joint.upper = readNumber(*limit, "upper", 0);
  if (joint.mimic) return;
  if (joint.lower > joint.upper)
    limit->fail(fmt::format("lower, {:g}, is above upper, {:g}", joint.lower, joint.upper));
  if (joint.lower < joint.upper) return;
  warnings.add(limit->place, node.label() + " cannot move, since its lower and upper limits are equal");
  constexpr double kPlay = 1e-5;  // MJCF has no range without a width
  joint.lower -= kPlay;
  joint.upper += kPlay;
}

Joint readJoint(const Node& node, Warnings& warnings) {
  Joint joint{.place = node.place,
              .name = requiredText(node, "name"),
              .kind = readKind(node),
              .origin = readOrigin(node)};
  if (joint.kind == JointKind::Fixed || joint.kind == JointKind::Floating) return joint;
  if (const Node* axis = optionalChild(node, "axis")) {
    joint.axis = readVector(*axis, "xyz", joint.axis);
    if (norm(joint.axis) < 1e-12) axis->fail("xyz has no direction");
    joint.axis = joint.axis / norm(joint.axis);
  }
  if (const Node* dynamics = optionalChild(node, "dynamics")) {
    joint.damping = readAmount(*dynamics, "damping", 0);
    joint.friction = readAmount(*dynamics, "friction", 0);
  }
  if (const Node* mimic = optionalChild(node, "mimic")) {
    if (!joint.hasValue()) mimic->fail("a planar joint cannot follow another");
    joint.mimic = {.place = mimic->place,
                   .name = requiredText(*mimic, "joint"),
                   .multiplier = readNumber(*mimic, "multiplier", 1),
                   .offset = readNumber(*mimic, "offset", 0)};
  }
  readLimit(node, joint, warnings);
  return joint;
}

/// The indices of links or of joints.
class Names {
 public:
  explicit Names(const char* kind) : kind_(kind) {}

  void add(const std::string& name, const Place& place, int index) {
    const auto [entry, isNew] = entries_.emplace(name, std::pair(index, place.line));
    if (isNew) return;
    place.fail(fmt::format("the {} name {} is used twice; the other is at line {}", kind_, inQuotes(name),
                           entry->second.second));
  }

  int find(const std::string& name, const Place& place) const {
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second.first;
    place.fail(
        fmt::format("there is no {} {}{}", kind_, inQuotes(name), didYouMean(name, mjcf::keysOf(entries_))));
  }

 private:
  const char* kind_;
  std::map<std::string, std::pair<int, int>> entries_;  // an index and a line
};

class TreeBuilder {
 public:
  explicit TreeBuilder(std::vector<Link> links) : loose_(std::move(links)), children_(loose_.size()) {
    for (int i = 0; i < std::ssize(loose_); ++i) names_.add(loose_[i].name, loose_[i].place, i);
  }

  void join(const Node& node, Joint joint) {
    const int parent = linkNamedBy(requiredChild(node, "parent"));
    const int child = linkNamedBy(requiredChild(node, "child"));
    Link& link = loose_[child];
    if (link.parent != kNone) {
      node.fail(fmt::format("link {} is already the child of joint {} at line {}; URDF has no closed loops",
                            inQuotes(link.name), inQuotes(link.joint.name), link.joint.place.line));
    }
    link.parent = parent;
    link.joint = std::move(joint);
    children_[parent].push_back(child);
  }

  std::vector<Link> build() && {
    reached_.resize(loose_.size());
    for (int i = 0; i < std::ssize(loose_); ++i) {
      if (loose_[i].parent != kNone) continue;
      if (!tree_.empty()) {
        loose_[i].place.fail(
            fmt::format("no joint has link {} or link {} as its child, and a robot has one root",
                        inQuotes(tree_[0].name), inQuotes(loose_[i].name)));
      }
      loose_[i].joint.place = loose_[i].place;
      descend(i, kNone, 1);
    }
    if (const auto lost = std::ranges::find(reached_, false); lost != reached_.end()) {
      const Link& link = loose_[lost - reached_.begin()];
      link.joint.place.fail(fmt::format("the joints above link {} form a loop", inQuotes(link.name)));
    }
    return std::move(tree_);
  }

 private:
  int linkNamedBy(const Node& node) const { return names_.find(requiredText(node, "link"), node.place); }

  void descend(int from, int parent, int depth) {
    if (depth > kMostLinksInChain)
      loose_[from].place.fail(fmt::format("links are nested deeper than the limit of {}", kMostLinksInChain));
    const int index = static_cast<int>(tree_.size());
    reached_[from] = true;
    tree_.push_back(loose_[from]);
    tree_[index].parent = parent;
    for (const int child : children_[from]) descend(child, index, depth + 1);
    tree_[index].end = static_cast<int>(tree_.size());
  }

  std::vector<Link> loose_, tree_;
  std::vector<std::vector<int>> children_;
  std::vector<bool> reached_;
  Names names_{"link"};
};

/// The coupling of `joint` straight to a driven joint, so that a chain's slack does not add up.
Mimic resolvedMimic(const Robot& robot, const Names& joints, const Joint& joint) {
  Mimic whole{.place = joint.mimic->place};
  const Joint* follower = &joint;
  for (int hops = 0; follower->mimic; ++hops) {
    if (hops > kMostJoinedDofs) whole.place.fail("mimic: the joints follow each other in a circle");
    const Mimic& step = *follower->mimic;
    whole.offset += whole.multiplier * step.offset;
    whole.multiplier *= step.multiplier;
    whole.leader = step.leader != kNone ? step.leader : joints.find(step.name, step.place);
    follower = &robot.links[whole.leader].joint;
    if (!follower->hasValue())
      step.place.fail(
          fmt::format("mimic: joint {} is not revolute, continuous or prismatic", inQuotes(step.name)));
  }
  whole.name = follower->name;
  return whole;
}

}  // namespace

Robot readRobot(const Node& root, Warnings& warnings) {
  checkWords(root, warnings);
  TreeBuilder builder(readLinks(root, warnings));
  int moving = 0;
  for (const Node& node : root.children) {
    if (node.tag == "mujoco") warnings.add(node.place, "the settings in <mujoco> are ignored");
    if (node.tag != "joint") continue;
    Joint joint = readJoint(node, warnings);
    if (joint.kind != JointKind::Fixed && ++moving > kMostJoinedDofs)
      node.fail(fmt::format("the model has more degrees of freedom than the limit of {}", kMostJoinedDofs));
    builder.join(node, std::move(joint));
  }
  Robot robot{.place = root.place, .name = root.text("name"), .links = std::move(builder).build()};
  Names joints("joint");
  for (int i = 1; i < robot.linkCount(); ++i)
    joints.add(robot.links[i].joint.name, robot.links[i].joint.place, i);
  for (Link& link : robot.links) {
    if (link.joint.mimic) link.joint.mimic = resolvedMimic(robot, joints, link.joint);
    if (link.joint.kind == JointKind::Floating && robot.carrier(link.parent) != kNone)
      link.joint.place.fail("a floating joint is not supported on a parent that moves");
  }
  return robot;
}

}  // namespace kinegraph::urdf

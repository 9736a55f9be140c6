#include "sim/mjcf/assembly.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "sim/base/spelling.hpp"
#include "sim/mjcf/actuator_shortcuts.hpp"
#include "sim/mjcf/controllers.hpp"
#include "sim/mjcf/defaults.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/settings.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

/// The sections whose elements refer to objects by name. Each refers only to the tree and to earlier ones.
const std::array<std::string, 5> kReferringSections{"contact", "tendon", "equality", "actuator", "sensor"};

/// Whether a copy of such an element can refer to objects that are not copied with it.
bool mayReachOut(const std::string& section) { return section == "contact" || section == "tendon"; }

class Names {
 public:
  void add(const Node& node, const std::string& section) {
    if (node.text("name").empty()) return;
    names_.emplace(kindOf(node, section), node.text("name"));
    names_.emplace("object", node.text("name"));
  }
  void addTree(const Node& tree) {
    forEachNode(tree, [&](const Node& node) { add(node, "worldbody"); });
  }
  bool holds(const Attribute& reference) const {
    return names_.contains({std::string(reference.refersTo), reference.text});
  }

  /// How many of the element's references to physical objects are among these names, and how many are not.
  std::pair<int, int> countReferences(const Node& item, const Names* ignored = nullptr) const {
    int inside = 0, outside = 0;
    forEachNode(item, [&](const Node& node) {
      for (const Attribute& given : node.attributes) {
        if (given.refersTo.empty() || given.refersTo == "material") continue;
        if (ignored != nullptr && ignored->holds(given)) continue;
        ++(holds(given) ? inside : outside);
      }
    });
    return {inside, outside};
  }

 private:
  std::set<std::pair<std::string, std::string>> names_;  // kind and name
};

/// Renames all in `tree`, and those of its references that are among `names`.
void rename(Node& tree, const std::string& prefix, const std::string& suffix, const Names& names) {
  forEachNode(tree, [&](Node& node) {
    for (Attribute& given : node.attributes) {
      if (!given.text.empty() && (given.name == "name" || names.holds(given)))
        given.text.insert(0, prefix).append(suffix);
    }
  });
}

Node frameAround(const Node& origin, std::vector<Node> children) {
  return {
      .tag = "frame", .place = origin.place, .children = std::move(children), .compiler = origin.compiler};
}

/// Joins repeated sections, so that there is exactly one with this tag.
Node& joinSections(Node& root, const std::string& tag) {
  Node joined{.tag = tag, .place = root.place};
  for (Node& section : root.children) {
    if (section.tag == tag) std::ranges::move(section.children, std::back_inserter(joined.children));
  }
  std::erase_if(root.children, [&](const Node& section) { return section.tag == tag; });
  return root.children.emplace_back(std::move(joined));
}

std::vector<Node>& itemsOf(Node& root, const std::string& tag) {
  return std::ranges::find(root.children, tag, &Node::tag)->children;
}

int depthOf(const Node& node) {
  int deepest = 0;
  for (const Node& child : node.children) deepest = std::max(deepest, depthOf(child));
  return deepest + 1;
}

/// In the order of qpos: a body's own joints come before those of its children, wherever they are written.
void listJoints(Node& body, std::vector<Node*>& joints) {
  std::vector<Node*> bodies;
  const auto visit = [&](const auto& self, Node& holder) -> void {
    for (Node& item : holder.children) {
      if (item.tag == "frame") self(self, item);
      if (item.tag == "body") bodies.push_back(&item);
      if (kindOf(item) == "joint") joints.push_back(&item);
    }
  };
  visit(visit, body);
  for (Node* child : bodies) listJoints(*child, joints);
}

/// Hands the numbers of one attribute of `key` to `owners`, `count(owner)` to each.
template <class Count>
void distribute(Node& key, const char* name, const std::vector<Node*>& owners, Reading& reading,
                Count count) {
  const std::vector<double>& numbers = key.numbers(name);
  size_t at = 0;
  for (Node* owner : owners) {
    const size_t end = std::min(numbers.size(), at + count(*owner));
    if (end == at) continue;
    Node& share = owner->children.emplace_back("key", key.place);
    share.set(*key.find("id"));
    share.setNumbers(name, {&numbers[at], numbers.data() + end});
    reading.account(share, key.place);
    at = end;
  }
  if (at < numbers.size()) {
    key.failAt(name, fmt::format("{} has {} numbers, and the model takes {}", name, numbers.size(), at));
  }
  key.erase(name);
}

void distributeKeyframes(Node& root, Reading& reading) {
  std::vector<Node*> joints, actuators;
  listJoints(*std::ranges::find(root.children, "worldbody", &Node::tag), joints);
  for (Node& actuator : itemsOf(root, "actuator")) actuators.push_back(&actuator);
  const auto lawOf = [](const Node& node) {
    Actuator actuator;
    readForceLaw(node, actuator);
    return actuator;
  };
  for (Node& key : itemsOf(root, "keyframe")) {
    if (key.has("id")) continue;
    key.setNumbers("id", {static_cast<double>(reading.attachedKeys++)});
    distribute(key, "qpos", joints, reading,
               [](const Node& joint) { return positionCount(jointTypeOf(joint)); });
    distribute(key, "qvel", joints, reading, [](const Node& joint) { return dofCount(jointTypeOf(joint)); });
    distribute(key, "ctrl", actuators, reading,
               [&](const Node& node) { return inputsOf(node, lawOf(node)).count(); });
    distribute(key, "act", actuators, reading,
               [&](const Node& node) { return statesOf(lawOf(node)).count(); });
  }
}

void dropKeyframeShares(Node& tree) {
  forEachNode(tree, [](Node& node) {
    std::erase_if(node.children, [](const Node& item) { return item.tag == "key"; });
  });
}

/// What an `<attach>` takes from `model`.
std::vector<Node> attachedPart(const Node& attach, Node& model) {
  std::vector<Node>& world = itemsOf(model, "worldbody");
  if (attach.has("body") && attach.has("frame")) attach.fail("give either body or frame");
  if (!attach.has("body") && !attach.has("frame")) return std::move(world);
  const std::string tag = attach.has("body") ? "body" : "frame";
  const std::string& name = attach.text(tag);
  if (tag == "body" && name == "world") {
    return {{"body", attach.place, {{"name", name, attach.place}}, std::move(world), model.compiler}};
  }
  std::vector<std::string> known;
  const Node* found = nullptr;
  for (const Node& item : world) {
    forEachNode(item, [&](const Node& node) {
      if (node.tag == tag) known.push_back(node.text("name"));
      if (node.tag == tag && node.text("name") == name && found == nullptr) found = &node;
    });
  }
  if (found != nullptr) return {*found};
  attach.failAt(
      tag, fmt::format("the attached model has no {} {}{}", tag, inQuotes(name), didYouMean(name, known)));
}

class Assembler {
 public:
  Assembler(const std::filesystem::path& file, Reading& reading, int nesting)
      : reading_(reading), nesting_(nesting), root_(readDocument(file, reading)) {
    checkSchema(root_, reading.warnings);
    applyDefaults(root_, reading);
    for (const std::string& tag : kReferringSections) joinSections(root_, tag);
    for (const char* tag : {"asset", "keyframe", "worldbody"}) joinSections(root_, tag);
    for (Node& asset : itemsOf(root_, "asset")) nameAsset(asset);
    for (const Node& item : itemsOf(root_, "worldbody")) ownNames_.addTree(item);
  }

  Node assemble() && {
    for (Node& item : itemsOf(root_, "worldbody")) expand(item, 2);
    return std::move(root_);
  }

 private:
  void nameAsset(Node& asset) {
    if (asset.tag == "model") {
      Node model = readAttachable(asset);
      const std::string name = asset.has("name") ? asset.text("name") : model.text("model");
      if (!models_.emplace(name, std::move(model)).second)
        asset.fail("two models are named " + inQuotes(name));
    } else if (asset.text("name").empty() && asset.has("file")) {
      asset.set({"name", portablePath(asset.text("file")).stem(), asset.place});
    }
  }

  Node readAttachable(const Node& asset) {
    if (nesting_ >= kMostFileNesting) {
      asset.fail(fmt::format("models attach each other in a cycle, or deeper than the limit of {}",
                             kMostFileNesting));
    }
    const auto file = findFile(asset, "file", root_.compiler->modelFolder, reading_.files);
    Node model = Assembler(file, reading_, nesting_ + 1).assemble();
    distributeKeyframes(model, reading_);
    return model;
  }

  void expand(Node& node, int depth) {
    for (Node& child : node.children) expand(child, depth + 1);
    if (node.tag == "replicate") node = replicate(node);
    if (node.tag != "attach") return;
    node = attach(node);
    if (depth + depthOf(node) > kMostNesting)
      node.fail(fmt::format("nested deeper than the limit of {}", kMostNesting));
  }

  void warnOfLeavingOut(const Node& item, const std::string& reason) {
    reading_.warnings.add(item.place,
                          fmt::format("{} {}, so it is left out, as in MuJoCo", item.label(), reason));
  }

  /// Takes the elements that refer to `names` out of the model, and adds their names.
  std::vector<std::pair<std::string, Node>> takeReferring(Names& names) {
    std::vector<std::pair<std::string, Node>> taken;
    for (const std::string& section : kReferringSections) {
      std::vector<Node> kept;
      for (Node& item : itemsOf(root_, section)) {
        reading_.account(item, item.place, 0);
        const auto [inside, outside] = names.countReferences(item);
        if (inside == 0) {
          kept.push_back(std::move(item));
        } else if (outside > 0 && !mayReachOut(section)) {
          warnOfLeavingOut(item, "refers both into and out of a <replicate>");
        } else {
          names.add(item, section);
          taken.emplace_back(section, std::move(item));
        }
      }
      itemsOf(root_, section) = std::move(kept);
    }
    return taken;
  }

  Node replicate(const Node& node) {
    const int count = static_cast<int>(readPositive(node, "count", 1));
    Names names;
    names.addTree(node);
    const auto referring = takeReferring(names);
    Node all = frameAround(node, {});
    Vec3d pos{};
    for (int i = 0; i < count; ++i) {
      const std::string suffix = fmt::format("{}{:0{}}", node.text("sep"), i, std::to_string(count).size());
      const auto copy = [&](Node item) {
        reading_.account(item, node.place, 1, suffix.size());
        rename(item, "", suffix, names);
        if (i > 0) dropKeyframeShares(item);
        return item;
      };
      // As in MuJoCo the angles are multiplied, which is not a repeated turn unless they share an axis.
      const Quatd turn = eulerRotation(node.get("euler", Vec3d{}) * static_cast<double>(i), *node.compiler);
      Node& frame = all.children.emplace_back(copy(frameAround(node, node.children)));
      frame.setNumbers("pos", {pos.x, pos.y, pos.z});
      frame.setNumbers("quat", {turn.w, turn.v.x, turn.v.y, turn.v.z});
      pos += turn * node.get("offset", Vec3d{});
      for (const auto& [section, item] : referring) itemsOf(root_, section).push_back(copy(item));
    }
    return all;
  }

  const Node& modelOf(const Node& attach) const {
    const std::string& name = attach.text("model");
    if (!attach.has("model"))
      attach.fail("attaching a part of the same model is not supported; use <replicate>");
    if (const auto found = models_.find(name); found != models_.end()) return found->second;
    attach.failAt("model", "there is no model asset " + inQuotes(name) + didYouMean(name, keysOf(models_)));
  }

  void warnOfOtherOptions(const Node& attach, const Node& model) {
    const auto compare = [&](const Node& own, const Node& attached) {
      for (const Attribute& given : attached.attributes) {
        if (own.numbers(given.name) == given.numbers) continue;
        const std::string setting =
            fmt::format("the attached model's {}={}", given.name, inQuotes(given.text));
        if (own.has(given.name) && root_.compiler->conflictIsError)
          attach.fail(setting + " conflicts with this model's");
        reading_.warnings.add(given.place,
                              setting + " is not followed: as in MuJoCo, the main model's options hold");
      }
    };
    const Node own = mergedSection(root_, "option"), attached = mergedSection(model, "option");
    compare(own, attached);
    compare(mergedSection(own, "flag"), mergedSection(attached, "flag"));
  }

  Node attach(const Node& node) {
    const std::string& prefix = node.text("prefix");
    reading_.account(modelOf(node), node.place, 1, prefix.size());
    Node model = modelOf(node);
    warnOfOtherOptions(node, model);
    Node part = frameAround(node, attachedPart(node, model));
    Names attached;
    attached.addTree(part);
    for (const Node& asset : itemsOf(model, "asset")) attached.add(asset, asset.tag);

    const auto adopt = [&](const std::string& section, Node& item) {
      rename(item, prefix, "", attached);
      itemsOf(root_, section).push_back(std::move(item));
    };
    for (const std::string& section : kReferringSections) {
      for (Node& item : itemsOf(model, section)) {
        const auto [inside, outside] = attached.countReferences(item);
        if (inside == 0) continue;
        if (outside > (mayReachOut(section) ? ownNames_.countReferences(item, &attached).first : 0)) {
          warnOfLeavingOut(item, "refers to something that is not attached");
          continue;
        }
        attached.add(item, section);
        adopt(section, item);
      }
    }
    for (const char* section : {"asset", "keyframe"}) {
      for (Node& item : itemsOf(model, section)) adopt(section, item);
    }
    rename(part, prefix, "", attached);
    return part;
  }

  Reading& reading_;
  int nesting_;
  Node root_;
  Names ownNames_;  // of the tree as it is written
  std::map<std::string, Node> models_;
};

}  // namespace

Node assembleModel(const std::filesystem::path& file, Reading& reading) {
  return Assembler(file, reading, 0).assemble();
}

std::string kindOf(const Node& node, const std::string& section) {
  if (section != "worldbody" && section != "contact") return section;
  return node.tag == "freejoint" ? "joint" : node.tag;
}

}  // namespace kinegraph::mjcf

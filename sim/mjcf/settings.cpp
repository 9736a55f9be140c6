#include "sim/mjcf/settings.hpp"

#include "sim/mjcf/document.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

Flags readFlags(const Node& node) {
  Flags flags;
  node.read("constraint", flags.constraint);
  node.read("equality", flags.equality);
  node.read("frictionloss", flags.frictionLoss);
  node.read("limit", flags.limit);
  node.read("contact", flags.contact);
  node.read("spring", flags.spring);
  node.read("damper", flags.damper);
  node.read("gravity", flags.gravity);
  node.read("clampctrl", flags.clampCtrl);
  node.read("filterparent", flags.filterParent);
  node.read("actuation", flags.actuation);
  node.read("refsafe", flags.refSafe);
  node.read("eulerdamp", flags.eulerDamp);
  node.read("multiccd", flags.multiCcd);
  return flags;
}

/// Warns only of settings with which MuJoCo itself would move differently.
void warnOfSolverSettings(const Node& option, Warnings& warnings) {
  constexpr int kEnoughIterations = 10;
  const std::string instead = " is not followed: constraints are solved to convergence by Newton's method";
  if (option.has("solver") && option.text("solver") != "Newton") {
    warnings.add(option.placeOf("solver"), "solver=" + inQuotes(option.text("solver")) + instead);
  } else if (option.get("iterations", kEnoughIterations) < kEnoughIterations) {
    warnings.add(option.placeOf("iterations"), "iterations=" + inQuotes(option.text("iterations")) + instead);
  }
  const Node flag = mergedSection(option, "flag");
  if (!flag.get("nativeccd", true)) {
    warnings.add(flag.placeOf("nativeccd"),
                 "nativeccd='disable' is not followed: convex shapes use GJK and EPA");
  }
}

void readLengthRangeSettings(const Node& node, CompilerSettings& settings) {
  settings.findsLengthRanges = node.text("mode") != "none";
  node.read("useexisting", settings.keepsLengthRanges);
  node.read("uselimit", settings.lengthRangesFromLimits);
  LengthRangeSearch& search = settings.lengthRangeSearch;
  node.read("accel", search.acceleration);
  node.read("maxforce", search.mostForce);
  node.read("timeconst", search.timeConstant);
  node.read("tolrange", search.tolerance);
  search.timestep = readPositive(node, "timestep", search.timestep);
  search.duration = readPositive(node, "inttotal", search.duration);
  search.finalInterval = readPositive(node, "interval", search.finalInterval);
  if (search.duration > kMostSearchSteps * search.timestep) {
    node.fail("inttotal takes more steps than the limit of " + std::to_string(kMostSearchSteps));
  }
}

}  // namespace

Node mergedSection(const Node& root, std::string_view tag) {
  Node merged{.tag = std::string(tag), .place = root.place};
  for (const Node& section : root.children) {
    if (section.tag != tag) continue;
    merged.place = section.place;
    for (const Attribute& attribute : section.attributes) merged.set(attribute);
    merged.children.insert(merged.children.end(), section.children.begin(), section.children.end());
  }
  return merged;
}

std::vector<const Node*> sectionItems(const Node& root, std::string_view tag) {
  std::vector<const Node*> items;
  for (const Node& section : root.children) {
    if (section.tag != tag) continue;
    for (const Node& item : section.children) items.push_back(&item);
  }
  return items;
}

CompilerSettings readCompilerSettings(const Node& root) {
  const Node node = mergedSection(root, "compiler");
  CompilerSettings settings;
  node.read("angle", settings.degrees);
  node.read("autolimits", settings.autoLimits);
  node.read("inertiafromgeom", settings.inertiaFromGeom);
  node.read("inertiagrouprange", settings.inertiaGroups);
  node.read("boundmass", settings.boundMass);
  node.read("boundinertia", settings.boundInertia);
  node.read("settotalmass", settings.totalMass);
  node.read("balanceinertia", settings.balanceInertia);
  node.read("fitaabb", settings.fitAabb);
  node.read("alignfree", settings.alignFree);
  node.read("discardvisual", settings.discardVisual);
  node.read("fusestatic", settings.fuseStatic);
  node.read("strippath", settings.stripPath);
  settings.conflictIsError = node.text("conflict") == "error";

  readLengthRangeSettings(mergedSection(node, "lengthrange"), settings);

  if (node.has("eulerseq")) settings.eulerSequence = node.text("eulerseq");
  if (settings.eulerSequence.size() != 3 ||
      settings.eulerSequence.find_first_not_of("xyzXYZ") != std::string::npos) {
    node.failAt("eulerseq", "eulerseq must be three of the letters x, y, z, X, Y, Z");
  }

  settings.modelFolder = std::filesystem::path(*root.place.file).parent_path();
  settings.meshFolder = settings.textureFolder = settings.modelFolder;
  for (const Node& section : root.children) {
    if (section.tag != "compiler") continue;
    const auto readFolder = [&](std::string_view name, std::filesystem::path& folder) {
      if (!section.has(name)) name = "assetdir";
      if (section.has(name)) folder = settings.modelFolder / portablePath(section.text(name));
    };
    readFolder("meshdir", settings.meshFolder);
    readFolder("texturedir", settings.textureFolder);
  }
  return settings;
}

Options readOptions(const Node& root, Warnings& warnings) {
  const Node node = mergedSection(root, "option");
  Options options{.source = node.place.location()};
  options.timestep = readPositive(node, "timestep", options.timestep);
  options.impratio = readPositive(node, "impratio", options.impratio);
  options.density = readNonNegative(node, "density", 0);
  options.viscosity = readNonNegative(node, "viscosity", 0);
  node.read("gravity", options.gravity);
  node.read("wind", options.wind);
  node.read("integrator", options.integrator);
  node.read("cone", options.cone);
  node.read("fricmix", options.frictionMix);
  node.read("solmix", options.softnessMix);
  options.noSlip = node.get("noslip_iterations", 0) > 0;
  options.flags = readFlags(mergedSection(node, "flag"));
  for (const double group : node.numbers("actuatorgroupdisable")) {
    if (group < 0 || group > 30)
      node.failAt("actuatorgroupdisable", "actuatorgroupdisable takes groups 0 to 30");
    options.disabledActuatorGroups |= 1U << static_cast<int>(group);
  }
  warnOfSolverSettings(node, warnings);
  return options;
}

ViewHints readViewHints(const Node& root) {
  const Node statistic = mergedSection(root, "statistic");
  const Node global = mergedSection(mergedSection(root, "visual"), "global");
  ViewHints view;
  if (statistic.has("center")) view.center = statistic.get("center", Vec3d{});
  if (statistic.get("extent", 0.0) > 0) view.extent = statistic.get("extent", 0.0);
  if (global.has("azimuth")) view.azimuth = global.get("azimuth", 0.0);
  if (global.has("elevation")) view.elevation = global.get("elevation", 0.0);
  global.read("fovy", view.fovy);
  const Node headlight = mergedSection(mergedSection(root, "visual"), "headlight");
  headlight.read("active", view.headlight.active);
  headlight.read("ambient", view.headlight.ambient);
  headlight.read("diffuse", view.headlight.diffuse);
  headlight.read("specular", view.headlight.specular);
  return view;
}

void applyContactOverride(const Node& root, Model& model) {
  const Node option = mergedSection(root, "option");
  if (!mergedSection(option, "flag").get("override", false)) return;
  ContactPair all;
  option.read("o_margin", all.margin);
  option.read("o_solref", all.softness.solref);
  option.read("o_solimp", all.softness.solimp);
  option.read("o_friction", all.friction);
  const auto [slide, slideAcross, spin, roll, rollAcross] = all.friction;
  if (slide != slideAcross || roll != rollAcross) {
    option.failAt("o_friction",
                  "an o_friction that differs by direction is not supported; give its first two "
                  "numbers alike, and its last two");
  }
  for (Geom& geom : model.geoms) {
    geom.margin = all.margin / 2;  // the margins of two geoms add
    geom.softness = all.softness;
    geom.friction = {slide, spin, roll};
  }
  for (ContactPair& pair : model.pairs) {
    pair.margin = all.margin;
    pair.softness = all.softness;
    pair.solrefFriction = all.softness.solref;
    pair.friction = all.friction;
  }
}

}  // namespace kinegraph::mjcf

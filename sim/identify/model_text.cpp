// One number of a file can set others: a damping ratio follows the masses, and so does `settotalmass`. So the
// text is compiled after each round of edits, and whatever differs from the wanted numbers is written out in
// the next.
#include "sim/identify/model_text.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "sim/identify/actuator_text.hpp"
#include "sim/identify/element_tags.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/urdf/import.hpp"

namespace kinegraph {
namespace {

using Found = ModelDocuments::Found;

/// xx, yy, zz, xy, xz, yz.
std::array<double, 6> tensorOf(const Quatd& axes, const Vec3d& moments) {
  const Inertia<double> whole = Inertia<double>::of({.diagonal = moments}, {{}, axes});
  return {whole.diagonal.x,    whole.diagonal.y,    whole.diagonal.z,
          whole.offDiagonal.z, whole.offDiagonal.y, whole.offDiagonal.x};
}

bool agree(double a, double b) { return abs(a - b) <= 1e-6 * (1 + abs(a)); }
bool agree(const Range& a, const Range& b) {
  return a.limited == b.limited && (!a.limited || (agree(a.low, b.low) && agree(a.high, b.high)));
}
bool agree(const Posed& a, const Posed& b) {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return agree(0, norm(a * Vec3d::unit(axis) - b * Vec3d::unit(axis)));
  });
}

/// A compiler derives more than the fields from their numbers, and the fit has held all of that.
void expectSameOtherwise(const Model& own, const Model& compiled) {
  const auto expect = [](bool same, const Element& element, const std::string& change) {
    if (!same) throw InputError(element.source, change);
  };
  for (size_t i = 0; i < own.bodies.size(); ++i) {
    expect(agree(own.bodies[i].pose, compiled.bodies[i].pose), own.bodies[i],
           "changing a body whose frame is aligned with its inertia is not supported; give it an <inertial>");
  }
  for (size_t i = 0; i < own.joints.size(); ++i) {
    const Joint &a = own.joints[i], &b = compiled.joints[i];
    const bool inherits = a.type == JointType::Free &&
                          (a.higherDamping != b.higherDamping || a.higherStiffness != b.higherStiffness);
    expect(!inherits, a,
           "changing a <freejoint> is not supported where its class has a polynomial; write it as <joint "
           "type='free'>");
  }
  for (size_t i = 0; i < own.actuators.size(); ++i) {
    const Actuator &a = own.actuators[i], &b = compiled.actuators[i];
    expect(a.states.bits == b.states.bits, a,
           "changing a gain that would add or remove a state of this actuator is not supported; keep it "
           "above zero");
    const auto agrees = [](double x, double y) { return agree(x, y); };
    expect(agree(a.forceRange, b.forceRange) &&
               (a.states.count() == 0 || std::ranges::equal(a.dynamicsParams, b.dynamicsParams, agrees)),
           a,
           "changing the gains of this actuator is not supported, since its force range or dynprm follows "
           "from them");
  }
  for (int u = 0; u < own.nu(); ++u) {
    expect(agree(own.controls[u].range, compiled.controls[u].range), own.controls[u],
           "changing the gains of an actuator whose range follows from them is not supported; give its "
           "ctrlrange");
  }
}

class NumberWriter {
 public:
  NumberWriter(const Model& model, const FittedNumbers& numbers, ModelDocuments& documents)
      : model_(model), numbers_(numbers), documents_(documents), tags_(model, documents) {}

  /// Writes what `compiled` has otherwise, and returns whether there was any.
  bool correct(const Model& compiled) {
    bool any = false;
    for (int f = 0; f < kFieldCount; ++f) {
      const auto field = static_cast<Field>(f);
      const std::vector<double> present = fieldOf(compiled, field);
      if (present.size() != numbers_.fields[field].size())
        throw InputError({model_.path}, "with the fitted numbers, this file would compile to other elements");
      for (int index = 0; index < std::ssize(present);) {
        const FieldOwner owner = ownerOf(model_, field, index);
        index = owner.numbers.end;
        if (!differs(compiled, field, owner, present)) continue;
        any = true;
        // A file may have to spell the two of an actuator at once, so each gets a second try.
        if (++tries_[{f, owner.id}] > 2) refuse(field, owner);
        write(field, owner);
      }
    }
    if (!any) expectSameOtherwise(model_, compiled);
    return any;
  }

  /// A delayed control is interpolated between the samples of two steps, as the fit took it. RK4 reads it up
  /// to a step later than the start of its step.
  void writeDelay(double delay) {
    const double h = model_.options.timestep;
    const double seconds = delay > 0 && model_.options.integrator == Integrator::RK4 ? delay + h / 2 : delay;
    for (int id = 0; id < std::ssize(model_.actuators); ++id) {
      if (delay == 0 && model_.actuators[id].delay.seconds == 0) continue;
      const Found found = tags_.of("actuator", id);
      found.set("delay", spelt(seconds));
      found.set("nsample", fmt::format("{}", std::ceil(seconds / h) + 1));
      found.set("interp", "linear");
    }
  }

 private:
  std::span<const double> wanted(Field field, int id) const {
    return std::span(numbers_.fields[field])
        .subspan(static_cast<size_t>(id) * rowWidth(field), rowWidth(field));
  }

  bool differs(const Model& compiled, Field field, const FieldOwner& owner,
               const std::vector<double>& present) const {
    const auto apart = [](std::span<const double> a, std::span<const double> b, bool together) {
      double size = 0;
      for (const double number : a) size = std::max(size, together ? abs(number) : 0);
      for (size_t i = 0; i < a.size(); ++i) {
        if (abs(a[i] - b[i]) > (together ? 1e-6 : 1e-7) * std::max(size, abs(a[i])) + 1e-14) return true;
      }
      return false;
    };
    // A compiler may put the principal axes in another order.
    if (field == Field::BodyInertia) {
      const Body& now = compiled.bodies[owner.id];
      return apart(
          tensorOf(model_.bodies[owner.id].inertialPose.quat, Vec3d::load(wanted(field, owner.id).data())),
          tensorOf(now.inertialPose.quat, now.inertia), true);
    }
    const auto part = [&](const std::vector<double>& all) {
      return std::span(all).subspan(owner.numbers.begin, owner.numbers.size());
    };
    return apart(part(numbers_.fields[field]), part(present), false);
  }

  [[noreturn]] static void refuse(Field field, const FieldOwner& owner) {
    throw InputError(
        owner.element->source,
        fmt::format("changing {} of this {} is not supported, since the compiler does not take it from "
                    "the {}'s own tag; leave it out of --fit",
                    kFieldNames[static_cast<int>(field)], owner.kind, owner.kind));
  }

  void write(Field field, const FieldOwner& owner) {
    if (field <= Field::BodyInertia) {
      if (owner.id == 0) refuse(field, owner);
      return writeBody(field, owner.id);
    }
    const Found found = tags_.of(owner.kind, owner.id);
    if (field >= Field::ActuatorGainprm) return writeActuator(field, owner.id, found);
    if (field == Field::GeomFriction) return found.set("friction", spelt(wanted(field, owner.id)));
    const Joint& joint = model_.joints[owner.id];
    if (found.tag->name == "freejoint") spellOutFreeJoint(joint, found);
    if (joint.springDamper[0] > 0 && field != Field::DofArmature && field != Field::DofFrictionLoss)
      found.set("springdamper", "0 0");
    std::array<double, 3> polynomial{numbers_.fields[field][owner.numbers.begin]};
    if (field == Field::DofDamping) std::ranges::copy(joint.higherDamping, polynomial.begin() + 1);
    if (field == Field::JntStiffness) std::ranges::copy(joint.higherStiffness, polynomial.begin() + 1);
    found.set(kFieldNames[static_cast<int>(field)] + std::string_view("dof_").size(),
              speltShort(polynomial, polynomial));
  }

  /// A <freejoint> has no passive forces. A <joint> does, and inherits those of its class: the next round
  /// undoes the fields among them, and this the rest.
  void spellOutFreeJoint(const Joint& joint, const Found& found) {
    if (found.has("align")) {
      throw InputError(
          joint.source,
          "changing a <freejoint> with 'align' is not supported; give the compiler 'alignfree' instead");
    }
    found.text->rename(*found.tag, "joint");
    found.set("type", "free");
    for (const Found& other : documents_.all("joint")) {
      if (other.text->tags()[other.tag->parent].name != "default") continue;
      if (other.has("springdamper")) found.set("springdamper", "0 0");
      if (other.has("solreffriction")) found.set("solreffriction", spelt(joint.frictionSoftness.solref));
      if (other.has("solimpfriction")) found.set("solimpfriction", spelt(joint.frictionSoftness.solimp));
    }
  }

  void writeActuator(Field field, int id, const Found& found) {
    const Actuator& actuator = model_.actuators[id];
    const std::span<const double> gain = wanted(Field::ActuatorGainprm, id),
                                  bias = wanted(Field::ActuatorBiasprm, id);
    if (found.tag->name != "general") return writeShortcut(found, model_, actuator, gain, bias);
    if (field == Field::ActuatorGainprm) return found.set("gainprm", speltShort(gain, actuator.gainParams));
    found.set("biasprm", speltShort(bias, actuator.biasParams));
  }

  void writeBody(Field field, int id) {
    for (const Found& compiler : documents_.all("compiler")) {
      const XmlText::Attribute* fromGeoms = compiler.tag->find("inertiafromgeom");
      if (fromGeoms != nullptr && fromGeoms->value == "true") compiler.set("inertiafromgeom", "auto");
      if (compiler.has("settotalmass")) compiler.erase("settotalmass");
    }
    const Found body = tags_.of("body", id);
    const Quatd& axes = model_.bodies[id].inertialPose.quat;
    const std::string mass = spelt(wanted(Field::BodyMass, id)), pos = spelt(wanted(Field::BodyIpos, id));
    const std::string quat = spelt(std::array{axes.w, axes.v.x, axes.v.y, axes.v.z});
    const Vec3d moments = Vec3d::load(wanted(Field::BodyInertia, id).data());
    const std::vector<XmlText::Tag>& tags = body.text->tags();
    const auto own = std::ranges::find_if(tags, [&](const XmlText::Tag& tag) {
      return tag.name == "inertial" && tag.parent == body.tag - tags.data();
    });
    if (own == tags.end()) {
      return body.text->setFirstChild(
          *body.tag, fmt::format(R"(<inertial pos="{}" quat="{}" mass="{}" diaginertia="{}"/>)", pos, quat,
                                 mass, speltMoments(moments)));
    }
    const Found inertial{body.text, &*own};
    if (field == Field::BodyMass) inertial.set("mass", mass);
    if (field == Field::BodyIpos) inertial.set("pos", pos);
    if (field != Field::BodyInertia) return;
    if (inertial.has("fullinertia")) return inertial.set("fullinertia", spelt(tensorOf(axes, moments)));
    inertial.set("diaginertia", speltMoments(moments));
    if (tries_[{static_cast<int>(field), id}] < 2) return;
    for (const char* other : {"axisangle", "xyaxes", "zaxis", "euler"}) inertial.erase(other);
    inertial.set("quat", quat);
  }

  /// Rounding must not take a thin plate's moments past what a body can have.
  static std::string speltMoments(Vec3d moments) {
    const int largest = largestAxis(moments);
    moments[largest] =
        std::min(moments[largest], (moments.x + moments.y + moments.z - moments[largest]) * (1 - 2e-8));
    return spelt(std::array{moments.x, moments.y, moments.z});
  }

  const Model& model_;
  const FittedNumbers& numbers_;
  ModelDocuments& documents_;
  ElementTags tags_;
  std::map<std::pair<int, int>, int> tries_;  // by field and element
};

}  // namespace

ModelText::ModelText(const std::filesystem::path& file, bool floating) : mainFile_(file) {
  ImportedModel imported = importModel(file, files_, {.floating = floating});
  for (const auto& [source, hash] : imported.files.sources) sources_.push_back(source);
  model_ = std::move(imported.model);
  inMemory_ = imported.files.fromUrdf;
  if (!inMemory_) return;
  files_ = ModelFiles(ModelFiles::Contents{});
  for (const auto& [name, bytes] : imported.files.files) files_.add(file.parent_path() / name, bytes);
  mainFile_ = file.parent_path() / imported.files.mainFile;
  std::vector<std::string> warnings = std::move(model_.warnings);
  model_ = loadModel(mainFile_, files_);
  model_.warnings = std::move(warnings);
  converted_ = std::move(imported.files.files);
  converted_.erase(imported.files.mainFile);
}

Originals ModelText::originals() const {
  ModelDocuments documents(mainFile_, files_);
  return ElementTags(model_, documents).originals();
}

ModelText::ModelText(const PortableModel& files)
    : mainFile_(files.origin.parent_path() / files.mainFile),
      files_(ModelFiles::Contents{}),
      inMemory_(true) {
  for (const auto& [name, bytes] : files.files) files_.add(mainFile_.parent_path() / name, bytes);
  model_ = loadModel(mainFile_, files_);
}

std::string ModelText::with(const FittedNumbers& numbers, const std::filesystem::path& file) const {
  // A URDF robot's meshes move with it.
  const std::filesystem::path place = inMemory_ ? mainFile_ : file;
  ModelDocuments documents(mainFile_, files_);
  NumberWriter writer(model_, numbers, documents);
  writer.correct(model_);
  if (numbers.delay) writer.writeDelay(*numbers.delay);
  for (;;) {
    std::string text = documents.textFor(place.parent_path());
    ModelFiles files = inMemory_ ? ModelFiles(files_.contents()) : ModelFiles();
    files.add(place, text);
    if (!writer.correct(loadModel(place, files))) return text;
  }
}

void ModelText::save(const FittedNumbers& numbers, const std::filesystem::path& file) const {
  const std::string text = with(numbers, file);
  for (const auto& [name, bytes] : converted_) {
    const std::filesystem::path mesh = file.parent_path() / name;
    std::filesystem::create_directories(mesh.parent_path());
    checkWritable(mesh, sources_);
    writeFile(mesh, bytes);
  }
  writeFile(file, text);
}

}  // namespace kinegraph

#include "sim/packed/parameter_fault.hpp"

#include <fmt/format.h>

#include "sim/packed/packing.hpp"

namespace kinegraph {

std::string describe(const Model& model, const ParameterFault& fault) {
  const FieldOwner owner = ownerOf(model, fault.field, fault.index);
  const std::string& name = owner.element->name;
  const std::string subject = fmt::format("{} of {}", kFieldNames[static_cast<int>(fault.field)],
                                          name.empty() ? fmt::format("{} {}", owner.kind, owner.id)
                                                       : fmt::format("the {} '{}'", owner.kind, name));
  switch (fault.cause) {
    case ParameterFault::kNotFinite:
      return subject + " is not a number within 1e10";
    case ParameterFault::kNegative:
      return subject + " is negative";
    case ParameterFault::kNoSuchInertia:
      return subject + " is that of no real body: one moment is more than the other two together";
    case ParameterFault::kWeightless:
      return subject + " is zero, and the body moves";
    case ParameterFault::kSlippery:
      return subject + " gives a contact too little friction for a simulator that was promised grip";
    default:
      return subject + " is sound";
  }
}

}  // namespace kinegraph

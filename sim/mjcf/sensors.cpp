#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {

void compileSensors(Compilation& compilation) {
  for (const Node* node : sectionItems(compilation.root, "sensor")) {
    Sensor sensor{.type = node->tag};
    identify(*node, sensor);
    for (const Attribute& attribute : node->attributes) {
      if (attribute.refersTo.empty()) continue;
      if (sensor.object.empty() && attribute.name != "refname") sensor.object = attribute.text;
      if (attribute.refersTo != "object") compilation.resolveOrWarn(*node, attribute.name);
    }
    compilation.model.sensors.push_back(std::move(sensor));
  }
}

}  // namespace kinegraph::mjcf

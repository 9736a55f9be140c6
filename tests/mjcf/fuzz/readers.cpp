// A libFuzzer target for the readers. FUZZ_READER in the environment says what kind of file the input is.
#include <cstdint>
#include <cstdlib>

#include "sim/mjcf/compilation.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace kinegraph;
  const char* chosen = std::getenv("FUZZ_READER");
  const std::string input = std::string("input.") + (chosen != nullptr ? chosen : "xml");
  ModelFiles files(ModelFiles::Contents{});
  files.add("input.xml", "<mujoco><asset><mesh file='" + input +
                             "'/></asset><worldbody><geom type='mesh' mesh='input'/></worldbody></mujoco>");
  files.add("part.xml",
            R"(<mujoco model="part"><worldbody><body name="a"><joint name="j"/><geom size="1"/></body>
      </worldbody><actuator><motor joint="j"/></actuator><keyframe><key qpos="1" ctrl="1"/></keyframe></mujoco>)");
  files.add(input, std::string(data, data + size));
  try {
    mjcf::compileModel("input.xml", files);
  } catch (const InputError&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}

// A libFuzzer target for the readers. FUZZ_READER in the environment says what kind of file the input is.
#include <fmt/format.h>
#include <unistd.h>
#include <zip.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>

#include "app/commands/rollout_json.hpp"
#include "sim/identify/pieces.hpp"
#include "sim/io/text_file.hpp"
#include "sim/mjcf/compilation.hpp"
#include "sim/run/optimization.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/task_file.hpp"
#include "sim/urdf/import.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

/// In the working folder, which ./run makes.
std::string scratchFile(const std::string& extension, const std::string& bytes) {
  const std::string file = "input-" + std::to_string(getpid()) + "." + extension;
  fs::remove(file);  // overwriting would wait for the disk
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

void readModelOrMesh(const std::string& extension, const std::string& bytes) {
  const std::string input = "input." + extension;
  ModelFiles files(ModelFiles::Contents{});
  files.add("input.xml", "<mujoco><asset><mesh file='" + input +
                             "'/></asset><worldbody><geom type='mesh' mesh='input'/></worldbody></mujoco>");
  files.add("part.xml",
            R"(<mujoco model="part"><worldbody><body name="a"><joint name="j"/><geom size="1"/></body>
      </worldbody><actuator><motor joint="j"/></actuator><keyframe><key qpos="1" ctrl="1"/></keyframe></mujoco>)");
  files.add(input, bytes);
  mjcf::compileModel("input.xml", files);
}

/// A robot, or the mesh of one.
void readUrdfOrMesh(const std::string& extension, const std::string& bytes) {
  const std::string input = "input." + extension;
  const std::string shape = "<geometry><mesh filename='" + input + "'/></geometry>";
  ModelFiles files(ModelFiles::Contents{});
  files.add("input.urdf",
            fmt::format("<robot><link name='a'><visual>{0}</visual><collision>{0}</collision></link></robot>",
                        shape));
  files.add("meshes/wedge.dae", readTextFile(test::sourceDir() / "tests/urdf/models/meshes/wedge.dae"));
  files.add(input, bytes);
  importModel("input.urdf", files, {.floating = bytes.size() % 2 == 1});
}

/// The bundled task whose robot the text names, or the cartpole. Loading a model is slow, so it is done once.
const Task& taskNamedIn(const std::string& text) {
  static const std::map<std::string, Task> kTasks = [] {
    std::map<std::string, Task> tasks;
    for (const std::string& name : bundledTaskNames()) {
      const Task task = loadTask(bundledTaskPath(name));
      tasks[fs::path(task.model->path).filename()] = task;
    }
    return tasks;
  }();
  for (const auto& [robot, task] : kTasks) {
    if (text.find(robot) != std::string::npos) return task;
  }
  return kTasks.at("cartpole.xml");
}

/// A task that is accepted gets written into runs, so its text has to read back.
void readTaskAndItsCopy(const std::string& text) {
  const Task task = parseTask(text, "input.toml", taskNamedIn(text));
  try {
    parseTask(formatTask(task), "copy.toml", task);
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

/// For terms that match columns in different ways; one's refusal must not spare the others.
void readAsReference(const std::string& file) {
  for (const char* residual : {"joint_position", "joint_speed", "position", "orientation"}) {
    const std::string term = fmt::format("[[term]]\nresidual = '{}'\nreference = '{}'", residual, file);
    try {
      parseTask(term, "input.toml", taskNamedIn("cartpole.xml"));
    } catch (const InputError&) {
      continue;
    }
  }
}

/// Checksums would stop nearly every change to a whole archive. So the input is "SAMPLE/ARRAY.npy", a line
/// end, and the bytes that take that array's place in one of the samples of tests/optim/formats.
void resumeChangedRun(const std::string& input) {
  const size_t end = input.find('\n');
  const fs::path name = input.substr(0, end), samples = test::sourceDir() / "tests/optim/formats";
  const fs::path sample = samples / name.parent_path().filename();
  if (std::error_code ignored; sample.extension() != ".npz" || !fs::is_regular_file(sample, ignored)) return;
  const std::string file = scratchFile("npz", readBinaryFile(sample, kLargestTextFile));
  const std::string bytes = input.substr(end + 1), array = name.filename();
  zip_t* archive = zip_open(file.c_str(), 0, nullptr);
  zip_source_t* source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
  if (zip_file_add(archive, array.c_str(), source, ZIP_FL_OVERWRITE) < 0) zip_source_free(source);
  if (zip_close(archive) != 0) return zip_discard(archive);

  Problem problem = openProblem(file);
  // Another task or model may rightly ask for hours of work.
  if (array.starts_with("task") || array.starts_with("model")) return;
  Optimization(std::move(problem), {.threads = 1}).iterate();
}

void readAs(const std::string& reader, const std::string& bytes) {
  if (reader == "toml") {
    readTaskAndItsCopy(bytes);
  } else if (reader == "run") {
    resumeChangedRun(bytes);
  } else if (reader == "npz" || reader == "csv") {
    readAsReference(scratchFile(reader, bytes));
    const Model& model = *taskNamedIn("cartpole.xml").model;
    if (reader == "csv") cutIntoPieces(model, {readRobotLog(scratchFile(reader, bytes), model)}, 0, 0.2);
  } else if (reader == "json") {
    readRolloutFile(scratchFile(reader, bytes), *taskNamedIn("cartpole.xml").model);
  } else if (reader == "urdf" || reader == "dae" || reader == "gltf") {
    readUrdfOrMesh(reader, bytes);
  } else {
    readModelOrMesh(reader, bytes);
  }
}

}  // namespace
}  // namespace kinegraph

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  const char* chosen = std::getenv("FUZZ_READER");
  try {
    kinegraph::readAs(chosen != nullptr ? chosen : "xml", std::string(data, data + size));
  } catch (const kinegraph::InputError&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}

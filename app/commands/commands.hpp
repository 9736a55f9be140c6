// One function a command. Each throws InputError for bad input, and any other exception if the run fails.
#pragma once

#include "app/commands/arguments.hpp"

namespace kinegraph {

void runWindow(const Arguments& arguments);
void runInspect(const Arguments& arguments);
void runRollout(const Arguments& arguments);
void runOptimize(const Arguments& arguments);
void runExport(const Arguments& arguments);
void runVerify(const Arguments& arguments);
void runIdentify(const Arguments& arguments);
void runCheck(const Arguments& arguments);
void runBench(const Arguments& arguments);
void runConvert(const Arguments& arguments);
void runDoctor(const Arguments& arguments);

}  // namespace kinegraph

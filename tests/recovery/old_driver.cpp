// All that CUDA's runtime asks of a driver before it finds it too old.

extern "C" [[gnu::visibility("default")]] int cuDriverGetVersion(int* version) {
  *version = 11040;
  return 0;
}

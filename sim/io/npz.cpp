#include "sim/io/npz.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zip.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <list>
#include <memory>
#include <set>

#include "sim/base/error.hpp"
#include "sim/base/spelling.hpp"
#include "sim/io/text_file.hpp"
#include "sim/io/write_file.hpp"

namespace kinegraph {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY", kSuffix = ".npy";
constexpr size_t kMostBytes = size_t{4} << 30;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

template <class T>
std::string bytesOf(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

std::string encode(const NpyArray& array) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", array.type,
                                   fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  // Numbers start at a multiple of 64 bytes.
  header.append(63 - (kMagic.size() + 4 + header.size()) % 64, ' ') += '\n';
  const std::string versionAndLength{1, 0, static_cast<char>(header.size()),
                                     static_cast<char>(header.size() >> 8)};
  return std::string(kMagic) + versionAndLength + header + array.bytes;
}

/// What follows `key` in a header, from after the next `open` up to the next `close`.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
  const size_t at = header.find(key);
  const size_t begin = at == std::string_view::npos ? at : header.find(open, at + key.size());
  if (begin == std::string_view::npos) return {};
  return header.substr(begin + 1, header.find(close, begin + 1) - begin - 1);
}

std::vector<size_t> parseSizes(std::string_view text) {
  std::vector<size_t> sizes;
  for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
    size_t size = 0;
    if (const auto parsed = std::from_chars(at, end, size); parsed.ec == std::errc()) {
      sizes.push_back(size);
      at = parsed.ptr - 1;
    }
  }
  return sizes;
}

std::string transposed(const std::string& byColumns, size_t rows, size_t columns, size_t itemBytes) {
  std::string byRows(byColumns.size(), 0);
  for (size_t i = 0; i < rows * columns; ++i) {
    byColumns.copy(&byRows[i * itemBytes], itemBytes, (i % columns * rows + i / columns) * itemBytes);
  }
  return byRows;
}

/// Python's `str`, whose size counts UTF-32 characters.
bool isUnicode(const NpyArray& array) { return array.type.starts_with("<U"); }

template <class T>
std::vector<double> widened(const std::string& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
  return {values.begin(), values.end()};
}

/// Numbers that all differ shrink by a tenth, in a fifth of the time that a GPU takes to find a motion.
bool isWorthDeflating(std::string_view bytes) {
  constexpr size_t kSample = 1024, kWord = sizeof(double), kLarge = 64 * kSample * kWord;
  if (bytes.size() < kLarge) return true;
  std::set<std::string_view> words;
  const size_t middle = bytes.size() / 2 / kWord;
  for (size_t i = middle; i < middle + kSample; ++i) words.insert(bytes.substr(i * kWord, kWord));
  return words.size() < kSample / 2;
}

}  // namespace

NpyArray NpyArray::of(std::span<const double> values, std::vector<size_t> shape) {
  return {"<f8", std::move(shape), bytesOf(values)};
}

NpyArray NpyArray::of(std::span<const float> values, std::vector<size_t> shape) {
  return {"<f4", std::move(shape), bytesOf(values)};
}

NpyArray NpyArray::ofInteger(int64_t value) { return {"<i8", {}, bytesOf<int64_t>({&value, 1})}; }

NpyArray NpyArray::ofText(const std::string& text) {
  const std::string bytes = text.empty() ? std::string(1, 0) : text;
  return {fmt::format("|S{}", bytes.size()), {}, bytes};
}

void writeNpz(const std::filesystem::path& file, const NpyArrays& arrays) {
  const auto require = [&](bool done) {
    if (!done) throw std::runtime_error("cannot pack " + file.string() + ": out of memory");
  };
  const Source memory(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  require(memory != nullptr);
  std::list<std::string> members;  // libzip reads them only when it closes the archive
  Archive archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  require(archive != nullptr);
  zip_source_keep(memory.get());
  for (const auto& [name, array] : arrays) {
    const std::string& member = members.emplace_back(encode(array));
    Source source(zip_source_buffer(archive.get(), member.data(), member.size(), 0), zip_source_free);
    const zip_int64_t index =
        zip_file_add(archive.get(), (name + std::string(kSuffix)).c_str(), source.get(), 0);
    require(index >= 0);
    std::ignore = source.release();
    const bool deflates = !array.type.starts_with("<f") || isWorthDeflating(array.bytes);
    require(zip_set_file_compression(archive.get(), index, deflates ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                     deflates ? 1 : 0) == 0);
  }
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();

  zip_stat_t stat;
  require(zip_source_stat(memory.get(), &stat) == 0 && zip_source_open(memory.get()) == 0);
  std::string bytes(stat.size, 0);
  require(zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  zip_source_close(memory.get());
  writeFile(file, bytes);
}

NpzFile::NpzFile(const std::filesystem::path& file) : file_(file) {
  const std::string bytes = readBinaryFile(file, kMostBytes);
  Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
  const Archive archive(zip_open_from_source(source.get(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) fail("this is not an .npz file, or it is cut off");
  std::ignore = source.release();

  size_t total = 0;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t stat;
    if (zip_stat_index(archive.get(), index, 0, &stat) != 0) fail("the file is damaged");
    const std::string name = stat.name;
    if (!name.ends_with(kSuffix)) continue;
    // Deflate shrinks at most 1032 to 1, so a larger claim is false.
    total += std::min<size_t>(stat.size, kMostBytes + 1);
    if (total > kMostBytes || total / 1032 > bytes.size())
      fail("its arrays are larger than 4 GB, or it is damaged");
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(zip_fopen_index(archive.get(), index, 0),
                                                                   zip_fclose);
    // Reading past the end makes libzip test the checksum.
    std::string member(stat.size + 1, 0);
    if (!entry ||
        zip_fread(entry.get(), member.data(), member.size()) != static_cast<zip_int64_t>(stat.size) ||
        zip_fread(entry.get(), &member.back(), 1) != 0) {
      fail(fmt::format("'{}' is damaged", name));
    }
    member.pop_back();
    members_[name.substr(0, name.size() - kSuffix.size())] = std::move(member);
  }
}

void NpzFile::fail(const std::string& message) const { throw InputError({file_}, message); }

NpyArray NpzFile::array(const std::string& name) const {
  if (!has(name)) {
    std::vector<std::string> names;
    names.reserve(members_.size());
    for (const auto& member : members_) names.push_back(member.first);
    fail(fmt::format("there is no array '{}'{}", name, didYouMean(name, names)));
  }
  const std::string_view member = members_.at(name);
  if (member.size() < 12 || !member.starts_with(kMagic)) fail(fmt::format("'{}' is not a NumPy array", name));
  const size_t lengthBytes = member[kMagic.size()] == 1 ? 2 : 4, headerAt = kMagic.size() + 2 + lengthBytes;
  size_t length = 0;
  std::memcpy(&length, &member[headerAt - lengthBytes], lengthBytes);
  const std::string_view header = member.substr(headerAt, length);

  NpyArray found{std::string(field(header, "'descr'", '\'', '\'')),
                 parseSizes(field(header, "'shape'", '(', ')')),
                 std::string(member.substr(headerAt + header.size()))};
  const std::vector<size_t> itemBytes = parseSizes(found.type);
  double bytes = itemBytes.size() == 1 ? static_cast<double>(itemBytes[0]) : -1;
  if (isUnicode(found)) bytes *= sizeof(char32_t);
  for (const size_t size : found.shape) bytes *= static_cast<double>(size);
  const bool byColumns = header.find("True") != std::string_view::npos && found.shape.size() > 1;
  if (itemBytes.size() != 1 || bytes != static_cast<double>(found.bytes.size()) ||
      (byColumns && found.shape.size() > 2)) {
    fail(fmt::format("'{}' is damaged, or is not a plain array of numbers", name));
  }
  if (byColumns && bytes > 0)
    found.bytes = transposed(found.bytes, found.shape[0], found.shape[1], itemBytes[0]);
  return found;
}

std::vector<double> NpzFile::anyNumbers(const std::string& name) const {
  static const std::map<std::string, std::vector<double> (*)(const std::string&)> kReaders{
      {"<f8", widened<double>},
      {"<f4", widened<float>},
      {"<i8", widened<int64_t>},
      {"<i4", widened<int32_t>}};
  const NpyArray found = array(name);
  if (!kReaders.contains(found.type)) {
    fail(fmt::format("'{}' has the type '{}'; save it as float64 or float32", name, found.type));
  }
  return kReaders.at(found.type)(found.bytes);
}

std::vector<double> NpzFile::numbers(const std::string& name) const {
  std::vector<double> values = anyNumbers(name);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    fail(fmt::format("'{}' holds a number that is not finite", name));
  }
  return values;
}

int NpzFile::count(const std::string& name, int most) const {
  const std::vector<double> values = numbers(name);
  if (values.size() != 1 || values[0] < 0 || values[0] > most || values[0] != std::floor(values[0])) {
    fail(fmt::format("'{}' must be one whole number from 0 to {}", name, most));
  }
  return static_cast<int>(values[0]);
}

std::string NpzFile::text(const std::string& name) const {
  const NpyArray found = array(name);
  if (isUnicode(found)) {
    std::string_view characters = found.bytes;
    const std::string padding(sizeof(char32_t), 0);
    while (characters.ends_with(padding)) characters.remove_suffix(padding.size());
    const std::string byteOrderMark("\xFF\xFE\0\0", sizeof(char32_t));
    return decodeText(byteOrderMark + std::string(characters), fmt::format("{}[{}]", file_.string(), name));
  }
  if (!found.type.starts_with("|S")) fail(fmt::format("'{}' is not text", name));
  return found.bytes.substr(0, found.bytes.find('\0'));
}

}  // namespace kinegraph

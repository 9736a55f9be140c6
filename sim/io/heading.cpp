#include "sim/io/heading.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <clocale>
#include <cwctype>
#include <numbers>
#include <span>

namespace kinegraph {
namespace {

struct UnitNames {
  std::string_view names;
  Unit unit;
};

constexpr double kTurn = 2 * std::numbers::pi;
constexpr auto kUnits = std::to_array<UnitNames>({
    {" s sec secs second seconds ", {Dimension::Time, 1}},
    {" ms msec msecs millis millisec millisecond milliseconds ", {Dimension::Time, 1e-3}},
    {" us µs μs usec micros microsecond microseconds ", {Dimension::Time, 1e-6}},
    {" ns nsec nsecs nanos nanosec nanosecond nanoseconds ", {Dimension::Time, 1e-9}},
    {" min mins minute minutes ", {Dimension::Time, 60}},
    {" h hr hour hours ", {Dimension::Time, 3600}},
    {" m metre metres meter meters ", {Dimension::Length, 1}},
    {" km kilometre kilometres kilometer kilometers ", {Dimension::Length, 1e3}},
    {" dm ", {Dimension::Length, 0.1}},
    {" cm centimetre centimetres centimeter centimeters ", {Dimension::Length, 1e-2}},
    {" mm millimetre millimetres millimeter millimeters ", {Dimension::Length, 1e-3}},
    {" um µm μm micron microns micrometres micrometers ", {Dimension::Length, 1e-6}},
    {" in inch inches \" ″ ", {Dimension::Length, 0.0254}},
    {" ft feet ′ ", {Dimension::Length, 0.3048}},
    {" yd yard yards ", {Dimension::Length, 0.9144}},
    {" rad rads radian radians ", {Dimension::Angle, 1}},
    {" mrad milliradians ", {Dimension::Angle, 1e-3}},
    {" ° º ˚ deg degs degree degrees ", {Dimension::Angle, kTurn / 360}},
    {" rev revs revolutions turns ", {Dimension::Angle, kTurn}},
    {" mps ", {Dimension::Speed, 1}},
    {" mmps ", {Dimension::Speed, 1e-3}},
    {" kph kmh kmph ", {Dimension::Speed, 1 / 3.6}},
    {" mph ", {Dimension::Speed, 0.44704}},
    {" radps ", {Dimension::AngularSpeed, 1}},
    {" dps degps ", {Dimension::AngularSpeed, kTurn / 360}},
    {" rpm ", {Dimension::AngularSpeed, kTurn / 60}},
    {" nm kg hz % px pixels counts ticks frames samples grad gon ", {Dimension::Other, 1}},
});

/// Not the user's locale, which may know only ASCII.
locale_t unicodeLocale() {
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  static const locale_t kAscii = newlocale(LC_CTYPE_MASK, "C", nullptr);
  return kUnicode != nullptr ? kUnicode : kAscii;
}

enum class Letter { Gap, Sign, Digit, Lower, Upper };

Letter classOf(wchar_t c) {
  if (std::wstring_view(L"°º˚\"″′%/").find(c) != std::wstring_view::npos) return Letter::Sign;
  if (c >= '0' && c <= '9') return Letter::Digit;
  if (iswupper_l(c, unicodeLocale()) != 0) return Letter::Upper;
  const bool gap = c < ' ' || c == L'\u00a0' || c == L'\u202f' || iswspace_l(c, unicodeLocale()) != 0 ||
                   iswpunct_l(c, unicodeLocale()) != 0;
  return gap ? Letter::Gap : Letter::Lower;
}

bool startsWord(Letter before, Letter letter, Letter after) {
  if (letter == Letter::Upper && before == Letter::Upper) return after == Letter::Lower;
  return letter == Letter::Sign || (letter != before && (before != Letter::Upper || letter != Letter::Lower));
}

std::optional<Unit> unitNamed(const std::string& word) {
  for (const auto& [names, unit] : kUnits)
    if (isAmong(word, names)) return unit;
  return std::nullopt;
}

/// The unit at the front of `words`, and how many words it takes: "deg", "deg / s", "deg per s", "m s-1".
std::pair<std::optional<Unit>, size_t> leadingUnit(std::span<const HeadingWord> words) {
  const auto word = [&](size_t i) { return i < words.size() ? words[i].text : ""; };
  if (word(0) == "n" && word(1) == "m") return {Unit{}, 2};
  const std::optional<Unit> unit = unitNamed(word(0));
  if (!unit || (word(0) == "in" && unitNamed(word(1)))) return {};
  size_t next = isAmong(word(1), " / per ") ? 2 : 1;
  const std::optional<Unit> time = unitNamed(word(next++));
  const bool moves = unit->dimension == Dimension::Length || unit->dimension == Dimension::Angle;
  if (!moves || !time || time->dimension != Dimension::Time) return {unit, 1};
  if (isAmong(word(next), " 2 ² / ")) return {Unit{}, next + 1};
  const Dimension speed = unit->dimension == Dimension::Length ? Dimension::Speed : Dimension::AngularSpeed;
  return {Unit{speed, unit->size / time->size}, next + (isAmong(word(next), " 1 ¹ ") ? 1 : 0)};
}

std::optional<Unit> takeFirstUnit(Words& words) {
  for (auto at = words.begin(); at != words.end(); ++at) {
    const auto [unit, length] = leadingUnit({at, words.end()});
    const auto end = at + static_cast<std::ptrdiff_t>(length);
    // Before other words, the m of "m1" and the in of "time in total" are no units.
    const bool slight = length == 1 && isAmong(at->text, " m s h in ");
    if (!unit || (slight && !at->bracketed && end != words.end())) continue;
    words.erase(at != words.begin() && at[-1].text == "in" ? at - 1 : at, end);
    return unit;
  }
  return std::nullopt;
}

}  // namespace

Words wordsOf(std::string_view heading) {
  using boost::locale::conv::utf_to_utf;
  const std::wstring text = utf_to_utf<wchar_t>(std::string(heading));
  Words words;
  int depth = 0;
  Letter before = Letter::Gap;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '[' || text[i] == '{') ++depth;
    if (text[i] == ')' || text[i] == ']' || text[i] == '}') --depth;
    const Letter letter = classOf(text[i]);
    if (letter != Letter::Gap) {
      if (startsWord(before, letter, classOf(text[i + 1]))) words.push_back({"", depth > 0});
      words.back().text += utf_to_utf<char>(std::wstring(1, towlower_l(text[i], unicodeLocale())));
    }
    before = letter;
  }
  return words;
}

bool isAmong(const std::string& word, std::string_view list) {
  return list.find(' ' + word + ' ') != std::string_view::npos;
}

std::optional<Unit> parseUnit(std::string_view text) {
  const Words words = wordsOf(text);
  const auto [unit, length] = leadingUnit(words);
  return length == words.size() ? unit : std::nullopt;
}

std::optional<Unit> takeUnit(Words& words) {
  const std::optional<Unit> unit = takeFirstUnit(words), again = takeFirstUnit(words);
  return again && again != unit ? Unit{} : unit;
}

std::vector<Unit> unitsInTitle(std::string_view title) {
  const Words words = wordsOf(title);
  std::vector<Unit> units;
  bool announced = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto [unit, length] = leadingUnit(std::span(words).subspan(i));
    const bool alone = words[i].bracketed && (i == 0 || !words[i - 1].bracketed);
    if (unit && (announced || alone) && (words[i].text != "in" || i + length == words.size())) {
      i += length - 1;
      const std::string next = i + 1 < words.size() ? words[i + 1].text : "";
      // "Height (cm), 180" is about that number alone, and OpenSim writes "inDegrees=no".
      if (!next.empty() && next[0] >= '0' && next[0] <= '9') continue;
      units.push_back(isAmong(next, " no false ") ? Unit{unit->dimension, 1} : *unit);
    } else if (!isAmong(words[i].text, " and are ")) {
      announced = isAmong(words[i].text, " in unit units ");
    }
  }
  return units;
}

int timeRank(std::string_view heading) {
  constexpr std::string_view kNames =
      " time times timestamp timestamps stamp elapsed simtime zeit temps tiempo tempo tijd время 时间 時間 ";
  Words words = wordsOf(heading);
  const std::optional<Unit> unit = takeUnit(words);
  const auto names = [&](const HeadingWord& word) { return isAmong(word.text, kNames); };
  std::erase_if(words,
                [](const HeadingWord& word) { return word.bracketed || isAmong(word.text, " in / "); });
  if (words.size() == 1 && words[0].text == "time") return 5;
  if (words.size() == 1 && words[0].text == "t") return 4;
  if (words.size() == 1 && names(words[0])) return 3;
  if (std::ranges::any_of(words, names)) return kNamedTime;
  return unit && unit->dimension == Dimension::Time && (words.empty() || unit->size <= 1) ? 1 : 0;
}

}  // namespace kinegraph

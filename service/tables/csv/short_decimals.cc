#include "service/tables/csv/short_decimals.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/tables/csv/short_decimals.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each lane holds 8 characters, the first lowest. Lengths are in bits.
constexpr hn::ScalableTag<uint64_t> kWords;
constexpr hn::ScalableTag<double> kDoubles;
using Words = hn::Vec<decltype(kWords)>;
using Doubles = hn::Vec<decltype(kDoubles)>;

HWY_INLINE Words Each(uint64_t word) { return hn::Set(kWords, word); }
HWY_INLINE Words EachByte(uint8_t byte) { return Each(byte * 0x0101'0101'0101'0101U); }

// The top bit of the first byte that is above 9, and perhaps of later bytes.
HWY_INLINE Words NonDigits(Words digits) {
  return (digits | (digits + EachByte(0x7f - 9))) & EachByte(0x80);
}

// What a word has to spare beyond `length`. A shift by all 64 bits would be undefined.
HWY_INLINE Words Spare(Words length) { return (Each(64) - length) & Each(63); }

// For numbers below 2^52, which can stand as the mantissa of that power.
HWY_INLINE Doubles ToDoubles(Words numbers) {
  const Doubles power = hn::Set(kDoubles, 0x1p52);
  return hn::Or(hn::BitCast(kDoubles, numbers), power) - power;
}

// Joins 8 digits into pairs, fours and a whole. It shifts, since few processors multiply words.
HWY_INLINE Doubles ValueOf(Words digits) {
  const Words tens = hn::ShiftLeft<3>(digits) + hn::ShiftLeft<1>(digits);
  const Words pairs = (tens + hn::ShiftRight<8>(digits)) & Each(0x00ff'00ff'00ff'00ff);
  const Words hundreds =
      hn::ShiftLeft<6>(pairs) + hn::ShiftLeft<5>(pairs) + hn::ShiftLeft<2>(pairs);
  const Words fours = (hundreds + hn::ShiftRight<16>(pairs)) & Each(0x0000'ffff'0000'ffff);
  return hn::MulAdd(ToDoubles(fours & Each(0xffff)), hn::Set(kDoubles, 1e4),
                    ToDoubles(hn::ShiftRight<32>(fours)));
}

// Ten to the power of the count of digits in `length`.
HWY_INLINE Doubles ScaleOf(Words length) {
  Doubles scale = hn::Set(kDoubles, 1);
  double factor = 10;
  for (uint64_t bit = 8; bit <= 64; bit *= 2, factor *= factor) {
    scale = hn::IfThenElse(hn::RebindMask(kDoubles, hn::TestBit(length, Each(bit))),
                           scale * hn::Set(kDoubles, factor), scale);
  }
  return scale;
}

// A double holds 15 digits and their scale exactly, so only the division rounds (Clinger, 1990).
HWY_INLINE Doubles ParseWords(Words head, Words tail, Words length, char mark) {
  const auto negative = (head & Each(0xff)) == Each('-');
  // The minus is read as a leading zero.
  const Words minus = hn::IfThenElseZero(negative, Each(0xff));
  const Words leading = hn::AndNot(minus, head ^ EachByte('0'));
  const Words stops = NonDigits(leading);
  const Words whole_length =
      hn::Min(hn::PopulationCount(hn::AndNot(stops, stops - Each(1))) & Each(~7U), length);
  const Words whole = leading << Spare(whole_length);
  const auto has_whole = hn::And((minus & Each(8)) < whole_length, whole_length < Each(64));

  const auto is_integer = whole_length == length;
  const Words places_length = hn::IfThenZeroElse(is_integer, length - whole_length - Each(8));
  const Words trailing = (tail ^ EachByte('0')) << Spare(hn::Min(length, Each(64)));
  const Words places =
      hn::IfThenZeroElse(is_integer, trailing & (EachByte(0xff) << Spare(places_length)));
  const auto has_mark = ((head >> (whole_length & Each(63))) & Each(0xff)) == Each(mark);
  const auto has_places = hn::And(places_length - Each(8) < Each(64), NonDigits(places) == Each(0));

  const Doubles scale = ScaleOf(places_length);
  const Doubles size = hn::MulAdd(ValueOf(whole), scale, ValueOf(places)) / scale;
  const auto is_short = hn::And(has_whole, hn::Or(is_integer, hn::And(has_mark, has_places)));
  return hn::IfThenElse(hn::RebindMask(kDoubles, is_short),
                        hn::Or(size, hn::BitCast(kDoubles, hn::ShiftLeft<63>(minus))),
                        hn::Set(kDoubles, std::numeric_limits<double>::quiet_NaN()));
}

void ParseAllWords(const uint64_t* heads, const uint64_t* tails, const uint64_t* sizes,
                   size_t count, char mark, double* values) {
  for (size_t i = 0; i < count; i += hn::Lanes(kWords)) {
    hn::StoreU(ParseWords(hn::LoadU(kWords, heads + i), hn::LoadU(kWords, tails + i),
                          hn::ShiftLeft<3>(hn::LoadU(kWords, sizes + i)), mark),
               kDoubles, values + i);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(ParseAllWords);

void ShortDecimals::Resize(size_t count) {
  constexpr size_t kMostLanes = 8;
  count_ = count;
  const size_t room = std::max(values_.size(), count + kMostLanes);
  heads_.resize(room);
  tails_.resize(room);
  sizes_.resize(room);
  values_.resize(room);
}

std::span<const double> ShortDecimals::Parse(char mark) {
  HWY_DYNAMIC_DISPATCH(ParseAllWords)
  (heads_.data(), tails_.data(), sizes_.data(), count_, mark, values_.data());
  return {values_.data(), count_};
}

}  // namespace lockstep
#endif

#pragma once

#include <cstdint>

namespace tenvert::pickle {

// Under the names that Python's pickletools gives them.
// clang-format off
enum class Op : uint8_t {
  kProto = 0x80, kFrame = 0x95, kStop = '.',
  kMark = '(', kPop = '0', kPopMark = '1', kDup = '2',
  kPut = 'p', kBinPut = 'q', kLongBinPut = 'r', kMemoize = 0x94,
  kGet = 'g', kBinGet = 'h', kLongBinGet = 'j',

  kNone = 'N', kNewTrue = 0x88, kNewFalse = 0x89,
  kInt = 'I', kBinInt = 'J', kBinInt1 = 'K', kBinInt2 = 'M',
  kLong = 'L', kLong1 = 0x8a, kLong4 = 0x8b,
  kFloat = 'F', kBinFloat = 'G',
  kString = 'S', kBinString = 'T', kShortBinString = 'U',
  kUnicode = 'V', kBinUnicode = 'X', kShortBinUnicode = 0x8c, kBinUnicode8 = 0x8d,
  kBinBytes = 'B', kShortBinBytes = 'C', kBinBytes8 = 0x8e, kByteArray8 = 0x96,

  kEmptyTuple = ')', kTuple = 't', kTuple1 = 0x85, kTuple2 = 0x86, kTuple3 = 0x87,
  kEmptyList = ']', kList = 'l', kAppend = 'a', kAppends = 'e',
  kEmptyDict = '}', kDict = 'd', kSetItem = 's', kSetItems = 'u',
  kEmptySet = 0x8f, kAddItems = 0x90, kFrozenSet = 0x91,

  kGlobal = 'c', kStackGlobal = 0x93,
  kReduce = 'R', kNewObj = 0x81, kNewObjEx = 0x92, kInst = 'i', kObj = 'o', kBuild = 'b',
  kPersId = 'P', kBinPersId = 'Q',
  kExt1 = 0x82, kExt2 = 0x83, kExt4 = 0x84, kNextBuffer = 0x97,
};
// clang-format on

}  // namespace tenvert::pickle

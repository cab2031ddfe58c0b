#include <fast_float/fast_float.h>

#include <bit>
#include <map>
#include <tuple>

#include "base/text.h"
#include "encoding/pickle/joblib.h"
#include "encoding/pickle/literals.h"
#include "encoding/pickle/opcodes.h"
#include "encoding/pickle/pickle.h"
#include "findings/finding.h"

namespace tenvert::pickle {
namespace {

using Type = Value::Type;

// Opcodes, of which a tensor takes about 30.
constexpr size_t kMostNodes = size_t{1} << 22;
constexpr size_t kLongestName = 1000;
constexpr size_t kLongestInteger = 1 << 16;

class Machine {
 public:
  explicit Machine(const SharedBytes& bytes) : bytes_(bytes.view) { keep(bytes); }

  Pickle run(bool takes_series) && {
    std::vector<Value*> roots = {take_pickle()};
    while (takes_series && has_further_pickle()) roots.push_back(take_pickle());
    pickle_.root = roots.size() == 1 ? roots[0] : make({Type::kList, 0, {}, std::move(roots)});
    pickle_.size = position_;
    return std::move(pickle_);
  }

 private:
  // Reads a nested pickle, which has a stack and a memo of its own.
  Value* take_pickle() {
    auto outer =
        std::tuple(std::exchange(stack_, {}), std::exchange(marks_, {}), std::exchange(memo_, {}));
    ++depth_;
    for (Op op = next_op(); op != Op::kStop; op = next_op()) step(op);
    --depth_;
    Value* const root = pop();
    std::tie(stack_, marks_, memo_) = std::move(outer);
    return root;
  }
  bool has_further_pickle() const {
    const Bytes rest = bytes_.substr(position_);
    return starts_like_pickle(rest) || (bytes_[0] != '\x80' && rest.ends_with('.'));
  }

  // clang-format off
  void step(Op op) {
    switch (op) {
      case Op::kProto: return require(take<uint8_t>() <= 5, "a protocol after 5");
      case Op::kFrame: return void(take<uint64_t>());
      case Op::kMark: return marks_.push_back(stack_.size());
      case Op::kPop: return height() == 0 ? void(pop_to_mark()) : discard(*pop());
      case Op::kPopMark: return void(pop_to_mark());
      case Op::kDup: return push(top());
      case Op::kPut: return remember(take_index());
      case Op::kBinPut: return remember(take<uint8_t>());
      case Op::kLongBinPut: return remember(take<uint32_t>());
      case Op::kMemoize: return remember(memo_.size());
      case Op::kGet: return recall(take_index());
      case Op::kBinGet: return recall(take<uint8_t>());
      case Op::kLongBinGet: return recall(take<uint32_t>());

      case Op::kNone: return push({Type::kNone});
      case Op::kNewTrue: return push({Type::kBool, 1});
      case Op::kNewFalse: return push({Type::kBool, 0});
      case Op::kInt: case Op::kLong: return push(decimal_integer(take_line()));
      case Op::kBinInt: return push({Type::kInteger, take<int32_t>()});
      case Op::kBinInt1: return push({Type::kInteger, take<uint8_t>()});
      case Op::kBinInt2: return push({Type::kInteger, take<uint16_t>()});
      case Op::kLong1: return push(binary_integer(take_counted<uint8_t>()));
      case Op::kLong4: return push(binary_integer(take_counted<uint32_t>()));
      case Op::kFloat: return push(decimal_float(take_line()));
      case Op::kBinFloat:
        return push({Type::kFloat, std::bit_cast<int64_t>(__builtin_bswap64(take<uint64_t>()))});
      case Op::kString: return push_text(Type::kString, keep(unescape_quoted(take_line())));
      case Op::kUnicode: return push_text(Type::kString, keep(unescape_unicode(take_line())));
      case Op::kShortBinString: case Op::kShortBinUnicode:
        return push_text(Type::kString, take_counted<uint8_t>());
      case Op::kBinString: case Op::kBinUnicode:
        return push_text(Type::kString, take_counted<uint32_t>());
      case Op::kBinUnicode8: return push_text(Type::kString, take_counted<uint64_t>());
      case Op::kShortBinBytes: return push_text(Type::kBytes, take_counted<uint8_t>());
      case Op::kBinBytes: return push_text(Type::kBytes, take_counted<uint32_t>());
      case Op::kBinBytes8: case Op::kByteArray8:
        return push_text(Type::kBytes, take_counted<uint64_t>());

      case Op::kEmptyTuple: return push({Type::kTuple});
      case Op::kEmptyList: case Op::kEmptySet: return push({Type::kList});
      case Op::kEmptyDict: return push({Type::kDict});
      case Op::kTuple1: return push_items(Type::kTuple, pop_last(1));
      case Op::kTuple2: return push_items(Type::kTuple, pop_last(2));
      case Op::kTuple3: return push_items(Type::kTuple, pop_last(3));
      case Op::kTuple: return push_items(Type::kTuple, pop_to_mark());
      case Op::kList: case Op::kFrozenSet: return push_items(Type::kList, pop_to_mark());
      case Op::kDict: return push_items(Type::kDict, pop_to_mark());
      case Op::kAppend: return extend(Type::kList, pop_last(1));
      case Op::kAppends: case Op::kAddItems: return extend(Type::kList, pop_to_mark());
      case Op::kSetItem: return extend(Type::kDict, pop_last(2));
      case Op::kSetItems: return extend(Type::kDict, pop_to_mark());

      case Op::kGlobal: return push(take_global());
      case Op::kStackGlobal: return push(pop_global());
      case Op::kReduce: case Op::kNewObj: return push_call(pop_last(2));
      case Op::kNewObjEx: return push_call(pop_last(3));
      case Op::kInst: return push_instance(make(take_global()));
      case Op::kObj: return push_instance(nullptr);
      case Op::kBuild: return build(pop());
      case Op::kPersId: return push_id(make({Type::kString, 0, take_line()}));
      case Op::kBinPersId: return push_id(pop());
      case Op::kExt1: case Op::kExt2: case Op::kExt4:
        refuse(Rule::kUnread, {}, "the pickle names a class by a code that only its program knows",
               "save it again without copyreg.add_extension");
      case Op::kNextBuffer:
        refuse(Rule::kUnread, {}, "the pickle's buffers were kept outside the file",
               "save it again without buffer_callback");
      default: return require(false, "an unknown opcode");
    }
  }
  // clang-format on

  void require(bool holds, std::string_view fault) const {
    if (holds) return;
    refuse(Rule::kCorrupt, {},
           "at its byte " + with_commas(op_start_) + ", the pickle has " + std::string(fault),
           "copy or save the file again");
  }

  Op next_op() {
    // No opcode makes more than a few values, so this bounds the stack and the memo as well.
    if (++nodes_ > kMostNodes) {
      refuse(Rule::kLimit, {}, "the pickle has more than " + counted(kMostNodes, "node"),
             "save long lists of numbers as tensors or arrays");
    }
    op_start_ = position_;
    return take<Op>();
  }

  Bytes take_bytes(size_t size) {
    if (size > bytes_.size() - position_) {
      refuse(Rule::kTruncated, {},
             "the pickle ends after " + counted(bytes_.size(), "byte") + ", before it is complete",
             "copy or download the file again");
    }
    return bytes_.substr(std::exchange(position_, position_ + size), size);
  }
  template <class T>
  T take() {
    return load<T>(take_bytes(sizeof(T)).data());
  }
  template <class Length>
  Bytes take_counted() {
    return take_bytes(take<Length>());
  }
  Bytes take_line() {
    const Bytes line = take_bytes(bytes_.find('\n', position_) - position_);
    ++position_;
    return line;
  }
  size_t take_index() {
    const auto index = to_integer<uint64_t>(take_line());
    require(index.has_value(), "a malformed index");
    return index.value_or(0);
  }

  Bytes keep(SharedBytes text) { return pickle_.texts->emplace_back(std::move(text)).view; }
  Bytes keep(std::optional<std::string> text) {
    require(text.has_value(), "a malformed string");
    return keep(SharedBytes::own(std::move(text).value_or("")));
  }
  // For text that is made from earlier values, which may be used any number of times.
  void charge_for_text(size_t size) {
    constexpr size_t kAllowance = size_t{16} << 20;
    derived_text_ += size;
    if (derived_text_ <= kAllowance + 2 * position_) return;
    refuse(Rule::kLimit, {}, "the pickle repeats its text beyond reason", "save the file again");
  }

  static Value decimal_integer(Bytes line) {
    if (line == "00" || line == "01") return {Type::kBool, line == "01" ? 1 : 0};
    if (line.ends_with('L')) line.remove_suffix(1);
    const auto number = to_integer<int64_t>(line);
    return number ? Value{Type::kInteger, *number} : Value{Type::kHugeInteger, 0, line};
  }
  Value binary_integer(Bytes bytes) {
    require(bytes.size() <= kLongestInteger, "an integer of over 64 KiB");
    if (bytes.size() > sizeof(int64_t)) return {Type::kHugeInteger, 0, keep(hexadecimal(bytes))};
    std::string extended(bytes);
    extended.resize(sizeof(int64_t), !bytes.empty() && (bytes.back() & 0x80) != 0 ? '\xff' : '\0');
    return {Type::kInteger, load<int64_t>(extended.data())};
  }
  Value decimal_float(Bytes line) const {
    double number = 0;
    const char* const end = line.data() + line.size();
    require(fast_float::from_chars(line.data(), end, number).ptr == end, "a malformed number");
    return {Type::kFloat, std::bit_cast<int64_t>(number)};
  }

  Value global(Bytes module, Bytes name) {
    require(module.size() + name.size() <= kLongestName, "a name of over 1,000 bytes");
    charge_for_text(module.size() + name.size());
    if (module == "__builtin__") module = "builtins";
    if (module == "copy_reg") module = "copyreg";
    return {Type::kGlobal, 0, keep(std::string(module).append(".").append(name))};
  }
  Value take_global() {
    const Bytes module = take_line();
    return global(module, take_line());
  }
  Value pop_global() {
    const std::vector<Value*> names = pop_last(2);
    require(names[0]->is_text() && names[1]->is_text(), "a name that is no string");
    return global(names[0]->text, names[1]->text);
  }

  Value* make(Value value) { return &pickle_.values->emplace_back(std::move(value)); }
  void push(Value& value) {
    ++pickle_.references;
    stack_.push_back(&value);
  }
  void push(Value&& value) { push(*make(std::move(value))); }
  void push_text(Type type, Bytes text) { push({type, 0, text}); }
  void push_items(Type type, std::vector<Value*> items) {
    require(type != Type::kDict || items.size() % 2 == 0, "a key without a value");
    push({type, 0, {}, std::move(items)});
  }
  void push_id(Value* id) {
    pickle_.persistent_ids.push_back(id);
    push_items(Type::kPersistentId, {id});
  }

  // The callable, its arguments, and perhaps its keywords, which stand in for a state.
  void push_call(std::vector<Value*> parts) {
    const Value& arguments = *parts[Value::kArguments];
    require(arguments.is(Type::kTuple), "arguments that are no tuple");
    const std::string_view name = parts[0]->is(Type::kGlobal) ? parts[0]->text : "";
    const bool is_bytes = name == "builtins.bytes" || name == "builtins.bytearray";
    if (is_bytes && (arguments.items.empty() || arguments[0].is(Type::kBytes))) {
      return push_text(Type::kBytes, arguments[0].text);
    }
    if ((is_bytes || name == "_codecs.encode") && arguments[1].text.starts_with("latin")) {
      charge_for_text(arguments[0].text.size());
      auto bytes = latin1_bytes(arguments[0].text);
      require(bytes.has_value(), "bytes that are not Latin-1");
      return push_text(Type::kBytes, keep(std::move(bytes).value_or(SharedBytes())));
    }
    parts.resize(Value::kPartCount);
    push_items(Type::kObject, std::move(parts));
  }
  // For Python 2's old-style classes. Without a `type`, the class is the first value after the
  // mark.
  void push_instance(Value* type) {
    std::vector<Value*> arguments = pop_to_mark();
    if (type == nullptr) {
      require(!arguments.empty(), "an object without a class");
      type = arguments[0];
      arguments.erase(arguments.begin());
    }
    push_call({type, make({Type::kTuple, 0, {}, std::move(arguments)})});
  }
  void build(Value* state) {
    require(top().is(Type::kObject), "a state for what is no object");
    top().items[Value::kState] = state;
    if (depth_ == 1 && name_of(top()).ends_with(kJoblibArray)) take_inline_array(top());
  }
  void take_inline_array(Value& wrapper) {
    const auto array = inline_array(wrapper[Value::kState]);
    if (!array) return require(false, "a malformed description of an array");
    if (array->is_pickled) {
      stack_.back() = take_pickle();
      return;
    }
    if (array->is_padded) take_counted<uint8_t>();
    wrapper.items[Value::kListItems] = make({Type::kBytes, 0, take_bytes(array->size)});
  }
  // A call whose result is dropped gives an object its state, as cloudpickle does for functions.
  static void discard(const Value& call) {
    if (!call.is(Type::kObject)) return;
    const std::vector<Value*>& arguments = call[Value::kArguments].items;
    if (arguments.size() != 2 || !arguments[0]->is(Type::kObject)) return;
    Value*& state = arguments[0]->items[Value::kState];
    if (state == nullptr) state = arguments[1];
  }
  void extend(Type type, const std::vector<Value*>& items) {
    require(type != Type::kDict || items.size() % 2 == 0, "a key without a value");
    Value* target = &top();
    if (target->is(Type::kObject)) {
      Value*& part = target->items[type == Type::kDict ? Value::kDictItems : Value::kListItems];
      if (part == nullptr) part = make({type});
      target = part;
    }
    require(target->is(type), "items for what cannot hold them");
    target->items.insert(target->items.end(), items.begin(), items.end());
  }

  size_t height() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }
  Value& top() {
    require(height() > 0, "too few values for its opcode");
    return *stack_.back();
  }
  Value* pop() { return pop_last(1)[0]; }
  std::vector<Value*> pop_last(size_t count) {
    require(height() >= count, "too few values for its opcode");
    std::vector<Value*> popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }
  std::vector<Value*> pop_to_mark() {
    require(!marks_.empty(), "no mark for its opcode");
    std::vector<Value*> popped = pop_last(height());
    marks_.pop_back();
    return popped;
  }

  void remember(size_t index) { memo_[index] = &top(); }
  void recall(size_t index) {
    const auto found = memo_.find(index);
    require(found != memo_.end(), "a reference to a value that it never stored");
    push(*found->second);
  }

  Bytes bytes_;
  size_t position_ = 0;
  size_t op_start_ = 0;
  size_t nodes_ = 0;
  size_t depth_ = 0;  // of pickles within pickles
  size_t derived_text_ = 0;
  Pickle pickle_;
  std::vector<Value*> stack_;
  std::vector<size_t> marks_;
  std::map<size_t, Value*> memo_;  // the file picks the keys, so a hash table could be flooded
};

}  // namespace

Pickle parse(const SharedBytes& bytes) { return Machine(bytes).run(false); }
Pickle parse_series(const SharedBytes& bytes) { return Machine(bytes).run(true); }

}  // namespace tenvert::pickle

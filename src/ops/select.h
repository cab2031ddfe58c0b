#pragma once

#include <optional>
#include <string>
#include <vector>

#include "document/document.h"

namespace tenvert {

// An exact path, of a tensor or of a list or struct around it, or else a glob.
class PathPattern {
 public:
  // The ways to read a pattern, in order of preference. Brackets are more often an index than a
  // class of characters.
  enum class Reading { kExact, kAround, kGlobWithIndices, kGlob, kNone };

  explicit PathPattern(std::string text);

  const std::string& text() const { return text_; }
  bool matches(const std::string& path, Reading as) const;
  Reading best_reading(const std::string& path) const;
  bool matches(const Path& path) const { return best_reading(path.text()) != Reading::kNone; }

 private:
  std::string text_;
  std::string with_literal_brackets_;
};

std::string escaped_glob(std::string_view text);
// A pattern that matches `path`, and no other path of the tree.
std::string pattern_for(const Path& path, const Node& tree, const Path& root);

// The tensors that --select picks and --exclude leaves. How a pattern is read depends on all the
// paths, so the selection must observe the paths first.
class Selection {
 public:
  Selection() = default;
  explicit Selection(const std::vector<std::string>& selected,
                     const std::vector<std::string>& excluded = {});

  bool is_everything() const { return patterns_.empty(); }
  // Whether tensors were asked for by name, and not just left over.
  bool picks() const;
  void observe(const Node& tree, const Path& prefix = {});
  void observe_path(const Path& at);
  // Throws UsageError for a pattern that matches nothing, and if nothing is left.
  void require_matches() const;
  // For a selection that is used on many files, of which only some have what a pattern is for.
  void allow_unmatched() { may_not_match_ = true; }
  // The texts of the --select options that have matched.
  std::vector<std::string> matched_picks() const;
  bool keeps(const Path& at) const;
  bool excludes(const Path& at) const;
  // The position of the first --select that matches the path.
  size_t first_pick(const Path& at) const;
  // Whether the tree has a tensor that is kept.
  bool keeps_any(const Node& tree, const Path& path) const;
  // Whether a --select names exactly this path.
  bool names(const Path& at) const;

 private:
  struct Pattern {
    PathPattern path;
    bool excludes;
    PathPattern::Reading reading = PathPattern::Reading::kNone;
  };

  std::vector<Pattern> patterns_;
  std::vector<std::string> some_paths_;  // to suggest
  size_t observed_ = 0;
  bool may_not_match_ = false;
};

// Whether the items of a list move up, or keep the positions that they will be named by.
enum class Gaps { kClosed, kKept };

// Removes what is not selected, and returns whether anything is left. `dropped_parameters` gets the
// paths of the removed parameters.
bool keep_selected(Document& document, const Selection& selection, const Path& prefix, Gaps gaps,
                   std::vector<std::string>& dropped_parameters);
// A module is written as its state_dict(). Its other tensors stay only if the selection asks for
// them.
void drop_unsaved(Document& document, const Selection& selection, Findings& findings);
// If the document holds one tensor, that becomes its root, without the tree around it.
void unwrap_lone_tensor(Document& document);

// Empties what is not selected, so that the rest keeps its paths.
void blank_unselected(Node& tree, const Selection& selection);

// The option with which the command at hand gets past a tensor that cannot be decoded.
enum class SkipWith { kExclude, kIgnore, kConvert, kNothing };

Finding finding_of(const Unreadable& tensor, const Path& path,
                   SkipWith option = SkipWith::kExclude);
// Reports each Unreadable node, and makes it Invalid.
void report_unreadable(Node& tree, Findings& findings, SkipWith option = SkipWith::kExclude);

}  // namespace tenvert

#include "formats/hdf5/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/child.h"
#include "base/spool.h"
#include "base/text.h"
#include "findings/finding.h"
#include "formats/hdf5/survey.h"

namespace tenvert::hdf5 {
namespace {

struct GroupLink {
  std::string name;
  H5L_info_t info;
};

std::vector<GroupLink> links_of(hid_t group) {
  std::vector<GroupLink> links;
  const auto add = [](hid_t, const char* name, const H5L_info_t* info, void* list) {
    static_cast<std::vector<GroupLink>*>(list)->push_back({name, *info});
    return 0;
  };
  checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &links));
  std::ranges::sort(links, {}, &GroupLink::name);
  if (std::ranges::adjacent_find(links, {}, &GroupLink::name) != links.end())
    refuse_damaged({}, "the group has two members of one name");
  return links;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  checked(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

std::string soft_target(hid_t group, const GroupLink& link) {
  std::string target(link.info.u.val_size, '\0');
  checked(H5Lget_val(group, link.name.c_str(), target.data(), target.size(), H5P_DEFAULT));
  return target.substr(0, target.find('\0'));
}

class FileWalker {
 public:
  FileWalker(Bytes file, const Sink& sink) : file_(file), sink_(sink), survey_(file.size(), sink) {}

  void run() {
    attempt(Record::Kind::kFailure, "",
            [&] { visit_object(Handle(H5Oopen(open_file(), "/", H5P_DEFAULT)), ""); });
    send({.kind = Record::Kind::kEnd});
  }

 private:
  void send(Record record) { sink_(encoded(std::move(record))); }

  // The file stays open until the process ends.
  hid_t open_file() {
    const hid_t file = open_image(file_);
    if (stated_size() > file_.size()) {
      send({.kind = Record::Kind::kCut,
            .bytes = fmt::format("the file needs {}, found {}", counted(stated_size(), "byte"),
                                 with_commas(file_.size()))});
    }
    return checked(file);
  }

  void attempt(Record::Kind failed, const std::string& path, const std::function<void()>& step) {
    try {
      step();
    } catch (const DataError& error) {
      const Finding& why = error.finding;
      const std::string help = why.help.empty() ? "" : std::get<std::string>(why.help.pieces()[0]);
      send({failed, path, why.message, why.rule, help});
    }
  }

  void visit_attributes(hid_t object, const std::string& path) {
    for (const std::string& name : attribute_names(object)) {
      attempt(Record::Kind::kUnreadable, path.empty() ? name : path + "@" + name, [&] {
        Record record = survey_.attribute(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT)));
        record.path = path;
        record.bytes = name;
        send(std::move(record));
      });
    }
  }

  void visit_object(hid_t object, const std::string& path) {
    H5O_info_t info = {};
    checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
    if (const auto [first, is_new] = first_paths_.try_emplace(info.addr, path); !is_new) {
      const bool is_dataset = info.type == H5O_TYPE_DATASET;
      send({is_dataset ? Record::Kind::kAlias : Record::Kind::kLink, path,
            (is_dataset ? "" : "/") + first->second});
      return;
    }
    attempt(Record::Kind::kUnreadable, path + "@", [&] { visit_attributes(object, path); });
    if (info.type == H5O_TYPE_DATASET) {
      Record record = survey_.dataset(object);
      record.path = path;
      send(std::move(record));
    } else if (info.type == H5O_TYPE_GROUP) {
      for (const GroupLink& link : links_of(object)) {
        const std::string below = path.empty() ? link.name : path + "/" + link.name;
        if (below.size() > kLongestPath)
          refuse(Rule::kLimit, {}, "a path in this group takes over 4,096 bytes");
        attempt(Record::Kind::kUnreadable, below, [&] { visit_link(object, link, below); });
      }
    }
  }

  void visit_link(hid_t group, const GroupLink& link, const std::string& path) {
    const char* const name = link.name.c_str();
    if (link.info.type == H5L_TYPE_SOFT) {
      H5O_info_t target = {};
      // Whatever keeps a target from being read is reported at the target's own path.
      if (H5Oget_info_by_name2(group, name, &target, H5O_INFO_BASIC, H5P_DEFAULT) < 0 ||
          target.type != H5O_TYPE_DATASET) {
        send({Record::Kind::kLink, path, soft_target(group, link)});
        return;
      }
    } else if (link.info.type != H5L_TYPE_HARD) {
      refuse(Rule::kUnread, {}, "it is an external link, which tenvert does not follow",
             "name the other file itself, or copy the link's target into this one");
    }
    visit_object(Handle(H5Oopen(group, name, H5P_DEFAULT)), path);
  }

  Bytes file_;
  const Sink& sink_;
  Survey survey_;
  std::map<haddr_t, std::string> first_paths_;
};

}  // namespace

SharedBytes walk_in_child(Bytes file) {
  // The longest step goes once through a group or an index, which grow with the file.
  constexpr size_t kBytesPerSecond = size_t{32} << 20;
  constexpr size_t kLeastMemory = size_t{512} << 20;
  const ChildLimits limits = {std::chrono::seconds(2 + file.size() / kBytesPerSecond),
                              kLeastMemory + 4 * file.size()};
  Spool records;
  run_in_child([&](const Sink& sink) { FileWalker(file, sink).run(); }, limits, records.sink());
  return std::move(records).finish();
}

}  // namespace tenvert::hdf5

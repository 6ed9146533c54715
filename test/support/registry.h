// Lets a file add an entry to a list that no other file spells out.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace lutra::test {

// Each object at namespace scope adds its entry before main starts.
template <typename Entry>
class Registered {
 public:
  Registered(const char* name, Entry entry) {
    if (Entries().emplace(name, entry).second) return;
    (void)std::fprintf(stderr, "%s is registered twice\n", name);
    std::abort();
  }

  // By name, since the order in which the objects are made is the linker's choice.
  static const std::map<std::string, Entry>& All() { return Entries(); }

 private:
  static std::map<std::string, Entry>& Entries() {
    static std::map<std::string, Entry> entries;
    return entries;
  }
};

}  // namespace lutra::test

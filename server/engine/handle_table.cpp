#include "server/engine/handle_table.h"

#include <algorithm>
#include <utility>

namespace sktune {

void HandleTable::add(Entry entry) {
  const std::scoped_lock lock(mutex_);
  const auto added = entries_.insert(entries_.end(), std::move(entry));
  by_name_.emplace(added->name, added);
}

HandleTable::Entries::iterator HandleTable::locate(std::string_view name, std::string_view owner) {
  const auto found = by_name_.find(name);
  return found != by_name_.end() && found->second->owner == owner ? found->second : entries_.end();
}

void HandleTable::touch(Entries::iterator entry) {
  entry->last_use = Clock::now();
  entries_.splice(entries_.end(), entries_, entry);
}

void HandleTable::remove(Entries::iterator entry, std::unique_lock<std::mutex> lock) {
  by_name_.erase(entry->name);
  Entries removed;
  removed.splice(removed.end(), entries_, entry);
  lock.unlock();
}

std::shared_ptr<Handle> HandleTable::find(std::string_view name, std::string_view owner) {
  const std::scoped_lock lock(mutex_);
  const auto entry = locate(name, owner);
  if (entry == entries_.end()) return nullptr;
  touch(entry);
  return entry->handle;
}

void HandleTable::release(std::string_view name, std::string_view owner) {
  std::unique_lock lock(mutex_);
  if (const auto entry = locate(name, owner); entry != entries_.end()) {
    remove(entry, std::move(lock));
  }
}

bool HandleTable::evict(const Condition& condition) {
  std::unique_lock lock(mutex_);
  const auto entry = std::ranges::find_if(
      entries_, [&](const Entry& own) { return own.handle.use_count() == 1 && condition(own); });
  if (entry == entries_.end()) return false;
  remove(entry, std::move(lock));
  return true;
}

bool HandleTable::expire(Clock::time_point before) {
  std::unique_lock lock(mutex_);
  while (!entries_.empty() && entries_.front().last_use < before) {
    if (entries_.front().handle.use_count() == 1) {
      remove(entries_.begin(), std::move(lock));
      return true;
    }
    touch(entries_.begin());
  }
  return false;
}

void HandleTable::for_each(const std::function<void(Entry&)>& visit) {
  const std::scoped_lock lock(mutex_);
  std::ranges::for_each(entries_, visit);
}

}  // namespace sktune

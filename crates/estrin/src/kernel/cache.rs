//! A map that only grows, and that no thread ever waits for: a forked child could wait for ever.

use std::sync::OnceLock;

use crate::Error;

pub(super) struct Cache<Key, Value>(OnceLock<Box<Entry<Key, Value>>>);

/// With the rest of the list.
type Entry<Key, Value> = (Key, Value, Cache<Key, Value>);

impl<Key, Value> Default for Cache<Key, Value> {
    fn default() -> Self {
        Cache(OnceLock::new())
    }
}

impl<Key: PartialEq + Clone, Value> Cache<Key, Value> {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        std::iter::successors(self.0.get(), |entry| entry.2.0.get()).map(|entry| &entry.1)
    }

    /// Two threads may both make a value. The first to finish is kept.
    pub fn get(
        &self,
        key: &Key,
        make: impl FnOnce() -> Result<Value, Error>,
    ) -> Result<&Value, Error> {
        let (mut rest, mut make, mut made) = (self, Some(make), None);
        loop {
            match rest.0.get() {
                Some(entry) if entry.0 == *key => return Ok(&entry.1),
                Some(entry) => rest = &entry.2,
                None => {
                    if let Some(make) = make.take() {
                        made = Some(Box::new((key.clone(), make()?, Cache::default())));
                    }
                    made = made.and_then(|entry| rest.0.set(entry).err());
                }
            }
        }
    }
}

impl<Key, Value> Drop for Cache<Key, Value> {
    /// In a loop, since the list may be longer than the stack is deep.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut entry) = next {
            next = entry.2.0.take();
        }
    }
}

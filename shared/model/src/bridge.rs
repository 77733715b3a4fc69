//! Lets the callers that still spell their codes compile, until they take the enum.

use crate::{AnyCode, Code};

impl From<Code> for AnyCode<Code> {
    fn from(code: Code) -> Self {
        Self::Known(code)
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for AnyCode<Code> {
    fn from(text: &T) -> Self {
        text.as_ref().to_owned().into()
    }
}

impl PartialEq<&str> for AnyCode<Code> {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl<C: Copy + Into<&'static str>> std::ops::Deref for AnyCode<C> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

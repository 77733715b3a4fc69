//! Reading a number that a person may have typed, by the import's `decimal` and `currency`.

use std::borrow::Cow;

use model::catalog::Kind;
use model::cells::Cells;

use super::bad::Bad;
use super::{Values, figure};

impl Values {
    /// Notes what a number shows of a decimal point that was only presumed.
    #[inline]
    pub(super) fn watch(&mut self, text: &str, kind: &Kind) {
        if self.conventions.is_watching && text.bytes().any(|byte| matches!(byte, b'.' | b',')) {
            self.weigh(text, kind);
        }
    }

    #[inline(never)]
    fn weigh(&mut self, text: &str, kind: &Kind) {
        if let Some(with_comma) = self.conventions.seen.note(text, kind, self.conventions.currency.as_deref())
        {
            self.conventions.seen.comma |= self.read(&with_comma, kind).is_ok();
        }
    }

    pub(super) fn put_figure(
        &mut self,
        text: &str,
        kind: &Kind,
        cells: &mut Cells,
        row: usize,
    ) -> Result<(), Bad> {
        let plain = self.figure(text, kind)?;
        self.put_plain(&plain, kind, cells, row)
    }

    /// In plain form, a number that may have a decimal comma, grouped thousands or a currency.
    pub(super) fn figure<'a>(&mut self, text: &'a str, kind: &Kind) -> Result<Cow<'a, str>, Bad> {
        Ok(match kind {
            _ if figure::is_digits(text) => text.into(),
            Kind::Money => self.conventions.amount(text)?.into(),
            _ if self.conventions.may_have_currency(text) => {
                let as_number = |bad| if bad == Bad::NotMoney { Bad::NotNumber } else { bad };
                self.conventions.amount(text).map_err(as_number)?.into()
            }
            _ => self.conventions.number(text)?.into(),
        })
    }
}

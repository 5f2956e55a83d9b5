//! A case's records under the gate's signature, which covers every value in the document.

use countersign_kernel::{CaseId, Digest, Time, json::cut};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Code, FORMAT, Flaw, Record, Seal, Signer};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    pub format: u32,
    pub case: CaseId,
    pub records: Vec<Record>,
    pub seal: Seal,
}

impl Receipt {
    pub fn sign(case: CaseId, records: Vec<Record>, at: Time, signer: &Signer) -> Self {
        Self { format: FORMAT, seal: signer.seal(&content(&case, &records), at), case, records }
    }

    /// Reads a receipt and checks nothing but its shape.
    pub fn read(text: &str) -> Result<Self, Flaw> {
        read(text, "a receipt", |receipt: &Self| receipt.format)
    }

    pub(crate) fn content(&self) -> Digest {
        content(&self.case, &self.records)
    }
}

/// The last header stands for all headers and bodies. Which bodies are present is signed apart.
fn content(case: &CaseId, records: &[Record]) -> Digest {
    let head = records.last().map(|record| record.hash().to_string()).unwrap_or_default();
    let present: String = records.iter().map(|record| if record.body.is_some() { '1' } else { '0' }).collect();
    Digest::of("countersign/receipt/1", &[case.as_str(), &head, &present])
}

/// A later format may have any shape, so a text that cannot be read is asked for its format alone.
pub(crate) fn read<T: DeserializeOwned>(text: &str, what: &str, format: fn(&T) -> u32) -> Result<T, Flaw> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str(text) {
        Ok(document) => known(format(&document)).map(|()| document),
        Err(error) => {
            serde_json::from_str(text).map_or(Ok(()), |Versioned { format }| known(format))?;
            Err(Flaw::new(Code::Unreadable, format!("this is not {what}: {}", cut(&error.to_string(), 200))))
        }
    }
}

pub(crate) fn known(format: u32) -> Result<(), Flaw> {
    match format {
        FORMAT => Ok(()),
        other => Err(Flaw::new(Code::UnknownFormat, format!("it has format {other}, and this program reads {FORMAT}"))),
    }
}

//! The options of `estrin_compile`. They are text, so that a new one changes no C type.

use estrin::{DType, Options};

use crate::error::{Error, Kind};

const NAMES: &str =
    "--type, --entry, --accuracy, --fastmath, --reproducible, --threads, --target, --cpu, --device";

pub struct Settings<'a> {
    /// That of each argument to which the text gives none.
    pub dtype: DType,
    pub entry: Option<&'a str>,
    pub options: Options,
}

impl Settings<'_> {
    /// Each option is `--name value` or `--name=value`.
    pub fn parse(text: &str) -> Result<Settings<'_>, Error> {
        let (mut dtype, mut options) = (DType::F64, Options::default());
        let (mut entry, mut cpu, mut device) = (None, None, None);
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            let (name, joined) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
            let mut value = || {
                let value = joined.or_else(|| words.next());
                value.ok_or_else(|| refuse(format!("`{name}` needs a value")))
            };
            match name {
                "--type" => dtype = parse_type(value()?)?,
                "--entry" => entry = Some(value()?),
                "--accuracy" => options.accuracy = value()?.parse()?,
                "--fastmath" => options.fastmath = value()?.parse()?,
                "--reproducible" if joined.is_none() => options.reproducible = true,
                "--threads" => {
                    let count = value()?.parse().map_err(|_| "`--threads` needs a count above 0");
                    options.threads = Some(count.map_err(refuse)?);
                }
                "--target" => options.target = value()?.parse()?,
                "--cpu" => cpu = Some(value()?),
                "--device" => device = Some(value()?),
                _ => return Err(refuse(format!("unknown option `{word}` (choose from {NAMES})"))),
            }
        }
        // These two refine the target, which may have been named after them.
        if let Some(cpu) = cpu {
            options.target = options.target.with_cpu(cpu)?;
        }
        if let Some(device) = device {
            options.target = options.target.with_device(device)?;
        }
        Ok(Settings { dtype, entry, options })
    }
}

fn parse_type(name: &str) -> Result<DType, Error> {
    DType::from_name(name).ok_or_else(|| {
        let known: Vec<_> = DType::all().map(DType::name).collect();
        refuse(format!("unknown type `{name}` (choose from {})", known.join(", ")))
    })
}

fn refuse(message: impl AsRef<str>) -> Error {
    Error::new(Kind::Option, message)
}

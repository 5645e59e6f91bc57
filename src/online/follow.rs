//! Runs a live sweep over files or a pipe, in a folder that remembers which rows it has taken.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::live::{LiveOptions, LiveSweep};
use super::settle::FIRST_ROWS;
use crate::data::{DataOptions, Dataset, Inflow, IsStopped, Limits, Missing, Scale, Source};
use crate::engine::{Engine, Event};
use crate::error::{Error, Result, input_error, refuse, run_error};
use crate::experiment::Experiment;
use crate::results::Results;
use crate::store::{LiveFolder, LiveState, SavedLive, TakenFile};
use crate::words::{Shortest, counted};

/// How long to wait for rows before looking for an interrupt or a checkpoint that is due.
const PATIENCE: Duration = Duration::from_millis(50);

/// Two different files may well begin with fewer equal rows than this.
const TELLING_ROWS: u64 = 16;

struct Follower<'a> {
    live: LiveSweep,
    folder: LiveFolder,
    engine: &'a Engine,
    options: DataOptions,
    predictions: Option<Predictions>,
    interval: Option<f64>,
    saved: (Instant, Duration),
    /// Rows have been taken since the state was saved.
    is_ahead: bool,
    is_done: Arc<AtomicBool>,
    /// The files that the state already had whole.
    skipped: Vec<String>,
}

/// Where predictions go: a file, or standard output.
struct Predictions(Option<File>);

fn unwritten(cause: std::io::Error) -> Error {
    run_error!("--predictions: cannot be written: {cause}; choose another file")
}

impl Predictions {
    /// Cuts a file back to the lines that the saved state has made, since the rows of any later ones will be read again.
    fn open(path: &Path, saved: &mut Option<(String, u64)>, force: bool) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self(None));
        }
        let mut file =
            File::options().create(true).write(true).truncate(false).open(path).map_err(unwritten)?;
        let about = file.metadata().map_err(unwritten)?;
        if about.is_file() {
            let name = path.canonicalize().map_err(unwritten)?.display().to_string();
            let length = match saved.take() {
                Some((earlier, length)) if earlier == name && length <= about.len() => length,
                _ if about.len() == 0 || force => 0,
                _ => refuse!(
                    "{}: this file holds something else; name a new file with --predictions",
                    path.display()
                ),
            };
            file.set_len(length).and_then(|()| file.seek(SeekFrom::End(0))).map_err(unwritten)?;
            *saved = Some((name, length));
        }
        Ok(Self(Some(file)))
    }

    fn write(&mut self, text: &str) -> Result<()> {
        let write =
            |to: &mut dyn Write| to.write_all(text.as_bytes()).and_then(|()| to.flush()).map_err(unwritten);
        self.0.as_mut().map_or_else(|| write(&mut std::io::stdout()), |file| write(file))
    }

    /// Flushes a regular file to disk, and returns its length.
    fn sync(&self) -> Option<u64> {
        let length = self.0.as_ref()?.metadata().ok().filter(|about| about.is_file())?.len();
        self.0.as_ref().map(File::sync_data);
        Some(length)
    }
}

impl LiveSweep {
    /// Learns from the experiment's files or pipe, going on from any state in its `out` folder, and writes the results there.
    ///
    /// `predictions` gets a line for each row; `-` is standard output. After an error or an interrupt, the rows before it are saved.
    pub fn run(
        experiment: &Experiment,
        options: &LiveOptions,
        predictions: Option<&Path>,
        engine: &Engine,
        mut observer: impl FnMut(Event),
    ) -> Result<Results> {
        let (mut reading, output) = (Self::reading_options(experiment)?, &experiment.output);
        let out = output
            .out
            .as_ref()
            .ok_or_else(|| input_error!("a live sweep keeps its state in a folder; name one with --out"))?;
        if predictions.is_some() && reading.missing == Some(Missing::Drop) {
            refuse!(
                "--predictions has a line for every row, but --missing=drop leaves rows out; use zero or mean"
            );
        }
        if reading.limits.size == Limits::default().size {
            reading.limits.size = u64::MAX;
        }
        let (is_done, interrupter) = (Arc::new(AtomicBool::new(false)), engine.interrupter());
        let done = is_done.clone();
        let is_stopped: IsStopped =
            Arc::new(move || done.load(Ordering::Relaxed) || interrupter.is_pending());
        let (mut inflows, folder) =
            (Inflow::all(&reading.located()?, &is_stopped)?, LiveFolder::claim(out, output.force)?);
        let mut live = match Self::saved_in(&folder, experiment, options)? {
            Some(saved) => Self::resume(saved, Some(engine))?,
            None => {
                let first = Inflow::first_rows(&mut inflows, &reading, FIRST_ROWS);
                Self::new(
                    experiment,
                    options,
                    &first.or_else(|error| engine.check_interrupt().and(Err(error)))?,
                    engine,
                )?
            }
        };
        live.sweep.experiment.output.no_report = output.no_report;
        live.sweep.experiment.is_automatic = experiment.chooses_learners();
        let about_order = Inflow::about_order(&inflows);
        live.warnings().iter().chain(&about_order).for_each(|warning| observer(Event::Warning(warning)));
        let before = live.record();
        if live.rounds() > 0 {
            observer(Event::Note(&format!(
                "resuming: the saved state holds {}",
                counted(live.state.taken.rows as usize, "row")
            )));
        } else {
            live.sweep.notes().iter().for_each(|note| observer(Event::Note(note)));
        }
        let predictions = predictions
            .map(|path| Predictions::open(path, &mut live.state.taken.predictions, output.force))
            .transpose()?;
        let (interval, saved) = (output.checkpoint_seconds, (Instant::now(), Duration::ZERO));
        let mut follower = Follower {
            live,
            folder,
            engine,
            options: reading,
            predictions,
            interval,
            saved,
            is_ahead: true,
            is_done,
            skipped: Vec::new(),
        };
        if follower.predictions.is_some() {
            follower.save()?;
        }
        let ended = inflows.iter_mut().try_for_each(|inflow| follower.follow(inflow));
        match &follower.skipped[..] {
            [] => {}
            [path] => observer(Event::Note(&format!("{path} was learnt before, and is skipped"))),
            all => observer(Event::Note(&format!("{} files were learnt before, and are skipped", all.len()))),
        }
        if let Err(error) = follower.save() {
            return ended.and(Err(error));
        }
        if let Some(note) = follower.live.record().about_rounds_since(before, &follower.live.sweep) {
            observer(Event::Note(&note));
        }
        let results = follower.live.results(engine)?;
        follower.folder.write(&results)?;
        let held = counted(follower.live.state.taken.rows as usize, "row");
        ended.map(|()| results).map_err(|error| {
            Error::new(error.kind(), format!("{}. The saved state holds {held}", error.message()))
        })
    }

    /// The state that the same request saved in the folder, or one that differs only in lacking `--missing zero` or `drop`.
    ///
    /// Such a state has met no missing cell, so it is what the whole request would have made of the same rows.
    fn saved_in(
        folder: &LiveFolder,
        experiment: &Experiment,
        options: &LiveOptions,
    ) -> Result<Option<SavedLive<'static>>> {
        let (request, mut without) = (Self::request(experiment, options), experiment.clone());
        let missing = without.data.missing.take();
        // With --scale running, missing cells have been filled in all along.
        let may_add = matches!(missing, Some(Missing::Zero | Missing::Drop))
            && Self::reading_options(experiment)?.scale != Scale::Running;
        let mut saved = match folder.earlier(&request) {
            Err(error) if may_add => folder.earlier(&Self::request(&without, options)).or(Err(error))?,
            same => return same,
        };
        if let Some(SavedLive { state, .. }) = &mut saved {
            let mut settled = Experiment::parse(&state.experiment)?;
            settled.data.missing = missing;
            (state.request, state.experiment) = (request, settled.to_toml());
            if let (Source::Csv(schema), Some(Missing::Zero)) = (&mut state.coding.source, missing) {
                schema.columns.iter_mut().for_each(|column| column.fill = Some(0.0));
            }
        }
        Ok(saved)
    }
}

/// A file while it is read: what the state has of it, and what this reading has passed.
struct Reading {
    /// The file's place among those that were taken, once it has one.
    place: Option<usize>,
    now: TakenFile,
}

impl Follower<'_> {
    fn save(&mut self) -> Result<()> {
        let began = Instant::now();
        self.live.catch_up(self.engine)?;
        let length = self.predictions.as_ref().and_then(Predictions::sync);
        self.live.state.taken.predictions.iter_mut().zip(length).for_each(|(saved, length)| saved.1 = length);
        if std::mem::take(&mut self.is_ahead) {
            self.folder.save(&self.live.state)?;
        }
        self.saved = (Instant::now(), began.elapsed());
        Ok(())
    }

    fn is_due(&self) -> bool {
        let (when, cost) = self.saved;
        self.is_ahead
            && when.elapsed().as_secs_f64() >= self.interval.unwrap_or((30.0 * cost.as_secs_f64()).max(10.0))
    }

    fn follow(&mut self, inflow: &mut Inflow) -> Result<()> {
        let (mut reading, mut whole) = (None, 0);
        if !inflow.is_pipe() {
            let path;
            (path, whole) = inflow.identify()?;
            if self.live.state.taken.files.iter().any(|file| file.whole == Some(whole)) {
                self.skipped.push(path);
                return Ok(());
            }
            self.recognise(inflow, &path)?;
            reading = Some(Reading { place: None, now: TakenFile { path, ..TakenFile::default() } });
        }
        let (options, source) = (self.options.clone(), self.live.state.coding.source.clone());
        let ((sender, pieces), rows_before) = (sync_channel(2), self.live.state.taken.rows);
        std::thread::scope(|scope| {
            let send = move |piece| sender.send(piece).map_err(|_| run_error!("the learning has stopped"));
            let reader = scope.spawn(move || inflow.read(&options, &source, &send));
            let mut learn = || loop {
                match pieces.recv_timeout(PATIENCE) {
                    Ok(piece) => self.take(piece, reading.as_mut())?,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return self.engine.check_interrupt(),
                }
                self.engine.check_interrupt()?;
                if self.is_due() {
                    self.save()?;
                }
            };
            let learnt = learn().inspect_err(|_| self.is_done.store(true, Ordering::Relaxed));
            drop(pieces);
            learnt.and(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        if let Some(Reading { place: Some(place), now }) = reading {
            let file = &mut self.live.state.taken.files[place];
            if now.rows < file.rows {
                return Err(changed(file));
            }
            (file.whole, self.is_ahead) = (Some(whole), true);
            self.skipped.extend((self.live.state.taken.rows == rows_before).then_some(now.path));
        }
        Ok(())
    }

    /// If a file begins with all the rows that were taken from a file of another name, records them as taken from it too.
    ///
    /// A log that was compressed, or that grew and was then renamed, is such a file.
    fn recognise(&mut self, inflow: &mut Inflow, path: &str) -> Result<()> {
        let LiveState { taken, coding, .. } = &mut self.live.state;
        let may_be_same = |file: &&TakenFile| {
            file.path != path && (file.rows >= TELLING_ROWS || path.starts_with(&file.path))
        };
        let others = Vec::from_iter(taken.files.iter().filter(may_be_same));
        // What has been read so far, and the longest of the others that it begins with.
        let search = Mutex::new((TakenFile::default(), None::<&TakenFile>));
        let interrupter = self.engine.interrupter();
        let compare = |piece: Dataset| {
            let (read, found) = &mut *search.lock().unwrap_or_else(PoisonError::into_inner);
            let (start, hashes) = (read.rows, piece.chain_hashes(read.hash));
            let Some(&last) = hashes.last() else { return Ok(()) };
            read.first_hash = if start == 0 { hashes[0] } else { read.first_hash };
            (read.rows, read.hash) = (start + hashes.len() as u64, last);
            let mut alike =
                others.iter().filter(|file| file.first_hash == read.first_hash && file.rows > start);
            let same =
                alike.clone().filter(|file| hashes.get((file.rows - start - 1) as usize) == Some(&file.hash));
            *found = same.max_by_key(|file| file.rows).copied().or(*found);
            let goes_on = alike.any(|file| file.rows > read.rows) && !interrupter.is_pending();
            goes_on.then_some(()).ok_or_else(|| run_error!("no more rows are needed"))
        };
        if !others.is_empty() {
            // Any fault in the file is reported when its rows are learnt.
            _ = inflow.read(&self.options, &coding.source, &compare);
            self.engine.check_interrupt()?;
        }
        if let (_, Some(other)) = search.into_inner().unwrap_or_else(PoisonError::into_inner) {
            let same = TakenFile { path: path.into(), whole: None, ..other.clone() };
            match taken.files.iter_mut().find(|own| own.path == path && own.first_hash == same.first_hash) {
                Some(own) if own.rows >= same.rows => {}
                Some(own) => *own = same,
                None => taken.files.push(same),
            }
        }
        Ok(())
    }

    fn take(&mut self, mut piece: Dataset, reading: Option<&mut Reading>) -> Result<()> {
        let Some(Reading { place, now }) = reading.filter(|_| piece.rows() > 0) else {
            return self.learn(&piece).1;
        };
        let (files, hashes) = (&mut self.live.state.taken.files, piece.chain_hashes(now.hash));
        // A file of a known name that starts with another row is a new file, as a log is after its rotation.
        let place = *place.get_or_insert_with(|| {
            let earlier = files.iter().position(|file| file.path == now.path && file.first_hash == hashes[0]);
            files.extend(earlier.is_none().then(|| TakenFile { first_hash: hashes[0], ..now.clone() }));
            earlier.unwrap_or(files.len() - 1)
        });
        let known = (files[place].rows.saturating_sub(now.rows) as usize).min(piece.rows());
        if known > 0 {
            if now.rows + known as u64 == files[place].rows && hashes[known - 1] != files[place].hash {
                return Err(changed(&files[place]));
            }
            piece = piece.part(known..piece.rows());
        }
        let (count, ended) = self.learn(&piece);
        if let Some(last) = (known + count).checked_sub(1) {
            (now.rows, now.hash) = (now.rows + last as u64 + 1, hashes[last]);
        }
        if count > 0 {
            let file = &mut self.live.state.taken.files[place];
            (file.rows, file.hash) = (now.rows, now.hash);
        }
        ended
    }

    /// Returns how many of the rows were taken.
    fn learn(&mut self, piece: &Dataset) -> (usize, Result<()>) {
        let mut forecasts = Vec::new();
        let (count, ended) = self.live.take(
            self.engine,
            piece,
            self.predictions.is_some().then_some(&mut forecasts),
            &mut |_| {},
        );
        let line = |(prediction, chance): &(_, Option<f64>)| match chance {
            Some(chance) => format!("{prediction}\t{}\n", Shortest(*chance as f32)),
            None => format!("{prediction}\n"),
        };
        let written = self
            .predictions
            .iter_mut()
            .try_for_each(|to| to.write(&String::from_iter(forecasts.iter().map(line))));
        self.is_ahead |= count > 0;
        // Rows whose predictions were lost must be read again, so the state that has learnt them is not saved.
        (count, written.inspect_err(|_| self.live.give_up()).and(ended))
    }
}

fn changed(file: &TakenFile) -> Error {
    input_error!(
        "{}: its first {} were learnt, and have changed since; put them back, or give only the new rows in another file",
        file.path,
        counted(file.rows as usize, "row")
    )
}

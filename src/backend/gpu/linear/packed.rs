//! Rows laid out for reads of 16 bytes. `shaders/packed.wgsl` is the twin.

use bytemuck::cast_slice;

use super::slots::Slots;
use crate::backend::gpu::Gpu;
use crate::backend::gpu::bindings::DataBuffers;
use crate::backend::gpu::layout::{Layout, Rows};
use crate::data::{Examples, Row};
use crate::error::{Result, filled};

type Vector = [u32; 4];
type Head = [Vector; 2];

pub(super) const HEAD_BYTES: usize = size_of::<Head>();

pub(super) struct Packed {
    quads: Vec<Vector>,
    heads: Vec<Head>,
}

impl Rows {
    pub(super) fn quads_in(self, row: &Row) -> usize {
        self.entries.max((row.end - row.start) as usize).div_ceil(4)
    }

    fn quad_vectors(self) -> usize {
        2 - usize::from(self.ones)
    }

    pub(super) fn quad_bytes(self) -> usize {
        self.quad_vectors() * size_of::<Vector>()
    }

    fn quads_of(self, data: &Examples) -> usize {
        data.rows.iter().map(|row| self.quads_in(row)).sum()
    }
}

impl Packed {
    pub fn fits(gpu: &Gpu, data: &Examples, form: Rows) -> bool {
        let [.., examples, marks] = data.sections().map(<[u8]>::len);
        let sizes = [form.quads_of(data) * form.quad_bytes(), data.rows.len() * HEAD_BYTES, examples, marks];
        sizes.iter().all(|&bytes| bytes as u64 <= gpu.binding_bytes)
    }

    pub fn new(data: &Examples, layout: &Layout, slots: &Slots) -> Result<Self> {
        // This spares the shader a multiplication at each access.
        let scale = if layout.cache.has_all { layout.lanes() * layout.cache.threads } else { 1 } as u32;
        let form = layout.rows;
        let mut quads = filled([0; 4], form.quads_of(data) * form.quad_vectors(), "the rows")?;
        let (mut heads, mut first) = (Vec::with_capacity(data.rows.len()), 0);
        let has_label = data.problem.has_one_score();
        for example in &data.examples {
            for row in data.rows_of(example) {
                for (at, entry) in data.entries_of(row).iter().enumerate() {
                    let quad = &mut quads[(first + at / 4) * form.quad_vectors()..];
                    quad[0][at % 4] = slots.by_feature()[entry.feature as usize] * scale;
                    if !form.ones {
                        quad[1][at % 4] = entry.value.to_bits();
                    }
                }
                let second = if layout.design.is_weighted { example.weight } else { row.inverse };
                let size = [row.q, second, if form.ones { example.y } else { row.smallest }, row.largest];
                let (start, label) =
                    (4 * first as u32, if has_label { example.y.to_bits() } else { example.first_mark });
                heads.push([
                    size.map(f32::to_bits),
                    [start, start + (row.end - row.start), label, example.marks],
                ]);
                first += form.quads_in(row);
            }
        }
        Ok(Self { quads, heads })
    }

    pub fn upload(&self, gpu: &Gpu, data: &Examples) -> Result<DataBuffers> {
        let [.., examples, marks] = data.sections();
        let examples = if data.problem.candidates { examples } else { &[] };
        DataBuffers::upload(gpu, [cast_slice(&self.quads), cast_slice(&self.heads), examples, marks])
    }
}

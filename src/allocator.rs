//! The binary's allocator: the system's, without its calls for aligned memory.
//!
//! zlib asks for some 40 KB of aligned memory for each git object that is read. glibc before 2.38 does not use such a
//! block again once it is freed, so reading 10,000 objects would take over 400 MB.

use std::alloc::{GlobalAlloc, Layout, System};

/// What `malloc` gives by itself.
const USUAL_ALIGNMENT: usize = 2 * size_of::<usize>();

pub(crate) struct Allocator;

/// A block with room for `layout` at any address, and for the offset that is noted just before it.
fn padded(layout: Layout) -> Option<Layout> {
    Layout::from_size_align(layout.size().checked_add(layout.align())?, USUAL_ALIGNMENT).ok()
}

/// # Safety
///
/// `allocate` must be one of the system allocator's functions.
unsafe fn aligned(layout: Layout, allocate: impl FnOnce(Layout) -> *mut u8) -> *mut u8 {
    if layout.align() <= USUAL_ALIGNMENT {
        return allocate(layout);
    }
    let block = padded(layout).map_or(std::ptr::null_mut(), allocate);
    if block.is_null() {
        return block;
    }
    let offset = layout.align() - block.addr() % layout.align();
    // SAFETY: the offset is a multiple of `USUAL_ALIGNMENT`, from once that to the size of the padding.
    unsafe {
        block.add(offset).cast::<usize>().sub(1).write(offset);
        block.add(offset)
    }
}

// SAFETY: each block comes from the system's allocator, and goes back to it with the layout that it was asked for by.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { aligned(layout, |layout| System.alloc(layout)) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { aligned(layout, |layout| System.alloc_zeroed(layout)) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        match padded(layout).filter(|_| layout.align() > USUAL_ALIGNMENT) {
            Some(padded) => unsafe { System.dealloc(pointer.sub(pointer.cast::<usize>().sub(1).read()), padded) },
            None => unsafe { System.dealloc(pointer, layout) },
        }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.align() <= USUAL_ALIGNMENT {
            return unsafe { System.realloc(pointer, layout, size) };
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(pointer, size.min(layout.size()));
                self.dealloc(pointer, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn aligned_values_keep_their_alignment_and_their_contents_as_they_grow() {
        #[repr(align(256))]
        struct Aligned(usize);
        let mut values = Vec::new();
        for number in 0..5_000 {
            values.push(Aligned(number));
            assert_eq!(values.as_ptr().addr() % 256, 0);
        }
        assert!(values.iter().map(|value| value.0).eq(0..5_000));
    }
}

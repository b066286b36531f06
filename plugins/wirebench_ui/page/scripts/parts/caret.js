// Lets a view be redrawn while someone types in it.

/** The field with the same label gets the focus and the selection. */
export function keepingCaret(view, redraw) {
  const old = document.activeElement;
  const { ariaLabel, selectionStart, selectionEnd, scrollTop } = old;
  redraw();
  if (old.isConnected || !ariaLabel) return;
  const field = view.querySelector(`[aria-label="${CSS.escape(ariaLabel)}"]`);
  if (!field) return;
  field.focus();
  if (Number.isInteger(selectionStart)) field.setSelectionRange(selectionStart, selectionEnd);
  field.scrollTop = scrollTop;
}

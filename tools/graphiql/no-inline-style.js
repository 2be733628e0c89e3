// Dialogs lock scrolling with an inline style sheet, which the page's policy forbids. The page never scrolls.
export const styleSingleton = () => () => null;
